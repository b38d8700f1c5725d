// Package component is what all components share: how they are offered, read their inputs and reach the cloud.
package component

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"
	schemaware "github.com/pulumi/pulumi-go-provider/middleware/schema"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
)

// An Offer is what one package adds to the provider.
type Offer struct {
	Components []infer.InferredComponent
	Functions  []infer.InferredFunction
	// Resources are for the components' children. The plugin serves them, but they are not in the schema.
	Resources []infer.InferredResource
}

// Define makes the component openstackx:index:<name of Outputs> from two steps.
//
// plan reads Args (see package input), may look at the cloud, and reports mistakes to [Context.Problems]. It
// runs even if some inputs were malformed, so that all mistakes come at once. build runs only if there were none:
// it registers the children and fills every output. Outputs embeds [pulumi.ResourceState], and its tags must not say
// `optional`.
func Define[Args, Plan, Outputs any, R interface {
	*Outputs
	pulumi.ComponentResource
}](plan func(*Context, *Args) Plan, build func(*Context, Plan, R) error) infer.InferredComponent {
	// infer describes the outputs; inputs and construction are ours.
	described := infer.ComponentF(func(*pulumi.Context, string, struct{}, ...pulumi.ResourceOption) (R, error) {
		return nil, errors.ErrUnsupported
	})
	return definition[Args, Plan, Outputs, R]{described, plan, build}
}

type definition[Args, Plan, Outputs any, R interface {
	*Outputs
	pulumi.ComponentResource
}] struct {
	infer.InferredComponent
	plan  func(*Context, *Args) Plan
	build func(*Context, Plan, R) error
}

func (definition[_, _, Outputs, _]) GetToken() (tokens.Type, error) {
	return tokens.Type("pkg:index:" + reflect.TypeFor[Outputs]().Name()), nil
}

func (d definition[Args, _, _, _]) GetSchema(register schemaware.RegisterDerivativeType) (schema.ResourceSpec, error) {
	spec, err := d.InferredComponent.GetSchema(register)
	inputs := input.Schema[Args](input.Registrar(register))
	spec.InputProperties, spec.RequiredInputs = inputs.Properties, inputs.Required
	return spec, err
}

func (d definition[Args, _, Outputs, R]) Construct(ctx context.Context, request p.ConstructRequest) (p.ConstructResponse, error) {
	inputs := request.Inputs
	request.Inputs = dependenciesAsInputs(inputs)
	return p.ProgramConstruct(ctx, request, func(
		program *pulumi.Context, token, name string, dependencies provider.ConstructInputs, options pulumi.ResourceOption,
	) (*provider.ConstructResult, error) {
		resources, err := dependenciesAsResources(program.Context(), dependencies)
		if err != nil {
			return nil, err
		}
		outputs := R(new(Outputs))
		c := &Context{Context: program, Name: name, Self: outputs, Problems: &problem.List{}, request: request}
		if err := program.RegisterComponentResource(token, name, outputs, options, c.trackChildren()); err != nil {
			return nil, err
		}

		if err := c.watchSteps(inputs); err != nil {
			return nil, err
		}

		var args Args
		input.Decoder{Problems: c.Problems, Resources: resources}.Decode(inputs, &args)
		c.RefuseIgnoreChanges()
		plan := d.plan(c, &args)
		if err := c.Problems.Err(); err != nil {
			return nil, err
		}
		// The SDK saves the caller's stack with every child, and the engine writes the whole state at every step.
		// The stack of a new goroutine is short, which about halves the state of a large catalog.
		built := make(chan error)
		go func() { built <- d.build(c, plan, outputs) }()
		if err := <-built; err != nil {
			return nil, err
		}
		if err := c.reportUnmet(); err != nil {
			return nil, err
		}
		if err := c.reportSummary(); err != nil {
			return nil, err
		}
		if err := program.RegisterResourceOutputs(outputs, outputFields(outputs)); err != nil {
			return nil, fmt.Errorf("registering outputs: %w", err)
		}
		return provider.NewConstructResult(outputs)
	})
}

func outputFields(outputs any) pulumi.Map {
	fields, value := map[string]any{}, reflect.ValueOf(outputs).Elem()
	for field, content := range value.Fields() {
		if name, tagged := field.Tag.Lookup("pulumi"); tagged {
			fields[name] = content.Interface()
		}
	}
	return input.Encode(fields).(pulumi.Map)
}
