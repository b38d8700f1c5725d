package component

import (
	"fmt"
	"strings"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
)

// A Context is one run of one component. Pass its embedded Context to the stock SDKs. It is for one goroutine.
type Context struct {
	*pulumi.Context
	// Name is the component's name in the program.
	Name string
	Self pulumi.ComponentResource
	// Problems stop the run after the plan.
	Problems *problem.List

	state       savedState
	request     p.ConstructRequest
	ownProvider pulumi.ProviderResource
	children    []child
	watcher     *watcher
	unmet       []pulumi.StringArrayOutput
}

// Child returns a child's logical name. It starts with the component's, which keeps two components apart and lets
// children follow an alias. Changing a child's name recreates it in every stack.
func (c *Context) Child(parts ...string) string { return c.Name + "-" + strings.Join(parts, "-") }

// Parent is the option that every child and invoke needs.
func (c *Context) Parent() pulumi.ResourceOrInvokeOption { return pulumi.Parent(c.Self) }

// Warnf shows a warning under the component.
func (c *Context) Warnf(format string, args ...any) {
	// A warning that cannot be delivered is no reason to stop.
	_ = c.Log.Warn(c.Problems.Secrets.Conceal(fmt.Sprintf(format, args...)), &pulumi.LogArgs{Resource: c.Self})
}

// Infof shows a notice under the component. What an update changes belongs in its [Summary] instead.
func (c *Context) Infof(format string, args ...any) {
	_ = c.Log.Info(c.Problems.Secrets.Conceal(fmt.Sprintf(format, args...)), &pulumi.LogArgs{Resource: c.Self})
}

// Protected tells whether the program gave the component the protect option, which its children inherit.
func (c *Context) Protected() bool { return c.request.Protect != nil && *c.request.Protect }
