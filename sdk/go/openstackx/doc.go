// Bastions, image and flavor catalogs and controllers for OpenStack, one component each.
package openstackx
