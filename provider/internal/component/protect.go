package component

// Protected tells whether the program gave the component the protect option, which its children inherit.
func (c *Context) Protected() bool { return c.request.Protect != nil && *c.request.Protect }
