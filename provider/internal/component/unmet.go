package component

import (
	"context"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi-go-provider/infer"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil/rpcerror"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc/codes"
)

// Unmetf reports something that the program asks for and this run cannot make true. A preview warns of it, and fails
// only if it expects no changes. An update does everything else, and then fails.
func (c *Context) Unmetf(format string, args ...any) {
	c.UnmetAfter(pulumi.StringArray{pulumi.String(fmt.Sprintf(format, args...))}.ToStringArrayOutput())
}

// UnmetAfter is [Context.Unmetf] for what a child finds out while it runs. Unknown reasons count as none.
func (c *Context) UnmetAfter(reasons pulumi.StringArrayOutput) { c.unmet = append(c.unmet, reasons) }

// reportUnmet is the last step of a component's run.
func (c *Context) reportUnmet() error {
	var reasons []string
	for _, output := range c.unmet {
		// If the child has failed, the run fails with its error.
		awaited, _ := internals.UnsafeAwaitOutput(c.Context.Context(), output)
		known, _ := awaited.Value.([]string)
		reasons = append(reasons, known...)
	}
	if len(reasons) == 0 {
		return nil
	}
	slices.Sort(reasons)
	for _, reason := range slices.Compact(reasons) {
		if c.DryRun() {
			c.Warnf("the update will deploy everything else, and then fail: %s", reason)
		} else if err := c.Log.Error(c.Problems.Secrets.Conceal(reason), &pulumi.LogArgs{Resource: c.Self}); err != nil {
			return err
		}
	}
	return Register(c, Unmet{}, c.Child("unmet"), func(*UnmetArgs) Inputs { return nil }, nil)
}

// Unmet makes a run fail without stopping it. It is never created, so it is a change in every preview that has it.
type Unmet struct{}

// UnmetArgs has no reasons, because their wording may differ between a saved plan and its update.
type UnmetArgs struct{}

// Create returns the one error after which the engine goes on with all other steps, deletions included.
// The CLI then exits with 10.
func (Unmet) Create(_ context.Context, request infer.CreateRequest[UnmetArgs]) (infer.CreateResponse[UnmetArgs], error) {
	if request.DryRun {
		return infer.CreateResponse[UnmetArgs]{}, nil
	}
	failure := rpcerror.New(codes.Unavailable, "the component is not as the program describes it; see its errors")
	return infer.CreateResponse[UnmetArgs]{}, rpcerror.WithDetails(failure, &rpc.ErrorResourceAwaitFailed{})
}
