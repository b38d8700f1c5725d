package component

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/openstackx/pulumi-openstackx/provider/internal/cloud"
	"github.com/openstackx/pulumi-openstackx/provider/internal/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/problem"
)

// ConnectFunction signs a function in as [Context.Cloud] does a component: with this provider's own settings if it
// has any, and otherwise with the stack's openstack:* settings. A call carries no stack settings, but the engine
// starts every provider with them in its environment.
func ConnectFunction(ctx context.Context, region string) (*cloud.Session, error) {
	settings := cloud.SettingsOf(ctx)
	if text := os.Getenv(pulumi.EnvConfig); text != "" && reflect.ValueOf(settings).IsZero() {
		var config map[string]string
		if json.Unmarshal([]byte(text), &config) != nil {
			return nil, fmt.Errorf("cannot read the stack's settings from %s; pass an openstackx.Provider", pulumi.EnvConfig)
		}
		inherited := map[string]property.Value{}
		for key, value := range config {
			if name, stock := strings.CutPrefix(key, "openstack:"); stock {
				inherited[name] = property.New(value)
			}
		}
		var problems problem.List
		settings = input.DecodeValue[cloud.Settings](input.Select[cloud.Settings](property.NewMap(inherited)), &problems).V
		if err := problems.Err(); err != nil {
			return nil, err
		}
	}
	return settings.Connect(ctx, region)
}
