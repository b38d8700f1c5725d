package rotation

import "github.com/openstackx/pulumi-openstackx/provider/internal/glance"

// Marked tells whether some series holds the image. A snapshot with a copy of the marks is not held.
func Marked(image glance.Image) bool {
	return image.Properties[keyMark] != "" && image.Properties[keyImage] == image.ID
}
