package cloudinit

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"io"
	"strings"
)

// Pack returns user data as it is if Nova takes it, and otherwise compressed, which cloud-init undoes. That form is in
// base64, which the stock provider passes on as it is. Its error is that of [CheckSize].
func Pack(text string) (string, error) {
	if CheckSize(text) == nil {
		return text, nil
	}
	var packed bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression) // the level is valid
	_, _ = writer.Write([]byte(text))                               // a buffer takes everything
	_ = writer.Close()
	return base64.StdEncoding.EncodeToString(packed.Bytes()), CheckSize(packed.String())
}

// Unpack undoes [Pack].
func Unpack(userData string) string {
	reader, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(userData)))
	if err != nil {
		return userData
	}
	text, _ := io.ReadAll(reader) // the caller finds what is cut short invalid
	return string(text)
}
