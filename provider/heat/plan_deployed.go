package heat

import (
	"cmp"
	"encoding/json"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
)

// deployed is what earlier runs have saved in the state. A field is empty if they did not get that far.
type deployed struct {
	ownerID, encryptionKey                string
	keystoneID, domainID, userID, adminID string
	// isMigrated says that a migration has accepted the database and the key.
	isMigrated bool
	// database is the [databaseID] of the last one that was accepted.
	database string
}

func readDeployed(c *component.Context) (d deployed) {
	type outputs struct {
		ID         any `pulumi:"id"`
		Value      any `pulumi:"value"`
		KeystoneID any `pulumi:"keystoneId"`
		DomainID   any `pulumi:"domainId"`
		Database   any `pulumi:"database"`
		Spec       any `pulumi:"spec"`
	}
	children, err := component.SavedChildren[outputs](c)
	c.Problems.Add("", err)
	byName := map[string]outputs{}
	for key, saved := range children {
		byName[key.Name] = saved
	}
	child := func(name string) outputs { return byName[c.Child(name)] }
	remembered := func(name string) (value string) {
		_ = json.Unmarshal([]byte(text(child(name).Value)), &value) // there may be none
		return value
	}
	d = deployed{
		ownerID: remembered("mark"), encryptionKey: remembered("encryption-key"), keystoneID: text(child("guard").KeystoneID),
		domainID: cmp.Or(text(child("domain").ID), text(child("guard").DomainID)),
		userID:   text(child("user").ID), adminID: text(child("domain-admin").ID), database: text(child("retained-key").Database),
	}
	d.isMigrated = d.database != "" || d.userID != ""
	if spec, found := child("mariadb-database").Spec.(object); found && d.isMigrated && d.database == "" {
		server, _ := spec["mariaDbRef"].(object)
		d.database = databaseID(text(spec["name"]), text(server["namespace"]), text(server["name"]))
	}
	return d
}

func text(value any) string {
	text, _ := value.(string)
	return text
}
