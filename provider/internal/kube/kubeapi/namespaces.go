package kubeapi

import "context"

// Namespace refers to a namespace.
func Namespace(name string) Ref { return Ref{APIVersion: "v1", Resource: "namespaces", Name: name} }

// LacksNamespace trusts someone who may work only inside a namespace, and so cannot read it, that it is there.
func (c *Client) LacksNamespace(ctx context.Context, name string) (bool, error) {
	found, err := Get[struct{}](ctx, c, Namespace(name))
	if IsForbidden(err) {
		return false, nil
	}
	return found == nil && err == nil, err
}

// EnsureNamespace makes a namespace if it is missing, and leaves one that exists as it is.
func (c *Client) EnsureNamespace(ctx context.Context, name string) error {
	if missing, err := c.LacksNamespace(ctx, name); !missing {
		return err
	}
	return c.Apply(ctx, Namespace(name), map[string]any{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": name}})
}
