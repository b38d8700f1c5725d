package series

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/openstackx/pulumi-openstackx/tests/support/faultproxy"
	"github.com/openstackx/pulumi-openstackx/tests/support/imagesource"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/seriesrig"
)

func TestAQcow2OnCephIsAWarningUntilItIsConverted(t *testing.T) {
	s, mirror, proxy := startBehindProxy(t, "admin")
	qcow2 := imagesource.Convert(t, "qcow2", seriesrig.Disk(1))
	inputs := seriesrig.Offering(lab.Object{"version": "1", "url": mirror.Put("disk.qcow2", qcow2), "checksum": imagesource.SHA256(qcow2)})
	assert.NotContains(t, s.Preview(inputs).Log, "Ceph")

	proxy.Inject(faultproxy.Fault{Match: faultproxy.Match{Path: "/info/stores/detail$"}, Times: faultproxy.Always, Edit: func(reply []byte) []byte {
		var info lab.Object
		assert.NoError(t, json.Unmarshal(reply, &info))
		info.Objects("stores")[0]["type"] = "rbd"
		reply, _ = json.Marshal(info)
		return reply
	}})
	assert.Regexp(t, "warning: .* Ceph.*set convertTo", s.Preview(inputs).Log)
	first := s.Up(inputs)
	assert.Contains(t, first.Log, "Ceph")

	converting := seriesrig.With(inputs, "convertTo", "raw")
	preview := s.Preview(converting)
	assert.Regexp(t, "will upload .*"+first.Current()+".* again .*converted to raw", preview.Log)
	converted := s.Up(converting)
	assert.NotContains(t, preview.Log+converted.Log, "warning")
	assert.Equal(t, "raw", seriesrig.Image(t, s.Cloud, converted.Current())["disk_format"])
	seriesrig.CheckName(t, s.Cloud, s.Name, imagesource.ToRaw(t, qcow2))
	assert.Len(t, s.Layout(), 2)
	s.ExpectNoChanges(converting)
	off := s.Up(seriesrig.With(inputs, "diskFormat", "qcow2"))
	assert.Equal(t, converted.Current(), off.Current(), "turning it off uploads nothing")
	assert.NotContains(t, off.Log, "warning")
}
