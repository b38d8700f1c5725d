package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
)

type file struct {
	path    string
	content []byte
	mode    *int
}

// writeVolume lays a volume out as the kubelet does: the files in a hidden folder, and links to them through ..data.
func (w *worker) writeVolume(v volume) error {
	root := w.file("volumes", v.Name)
	if err := os.MkdirAll(root, 0o755); err != nil || v.EmptyDir != nil {
		return err
	}
	sources, defaultMode := []projection{v.projection}, new(0o644)
	if v.Projected != nil {
		sources, defaultMode = v.Projected.Sources, cmp.Or(v.Projected.DefaultMode, defaultMode)
	}
	const hidden = "..snapshot"
	if err := errors.Join(os.Mkdir(filepath.Join(root, hidden), 0o755), os.Symlink(hidden, filepath.Join(root, "..data"))); err != nil {
		return err
	}
	for _, source := range sources {
		files, err := w.project(source)
		if err != nil {
			return err
		}
		for _, f := range files {
			path, mode := filepath.Join(root, hidden, f.path), os.FileMode(*cmp.Or(f.mode, defaultMode))
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, f.content, mode), os.Chmod(path, mode)); err != nil {
				return err
			}
			top, _, _ := strings.Cut(f.path, "/")
			if err := os.Symlink(filepath.Join("..data", top), filepath.Join(root, top)); err != nil && !os.IsExist(err) {
				return err
			}
		}
	}
	return nil
}

func (w *worker) project(source projection) (files []file, err error) {
	switch {
	case source.ServiceAccountToken != nil:
		token, err := w.token(source.ServiceAccountToken.Audience, source.ServiceAccountToken.ExpirationSeconds)
		return []file{{source.ServiceAccountToken.Path, []byte(token), nil}}, err
	case source.DownwardAPI != nil:
		for _, item := range source.DownwardAPI.Items {
			value, err := w.field(item.FieldRef.FieldPath)
			if err != nil {
				return nil, err
			}
			files = append(files, file{item.Path, []byte(value), cmp.Or(item.Mode, source.DownwardAPI.DefaultMode)})
		}
		return files, nil
	}
	from, data, err := w.read(source.Secret, source.ConfigMap)
	if err != nil {
		return nil, err
	}
	items := from.Items
	if len(items) == 0 {
		for key := range data {
			items = append(items, item{Key: key, Path: key})
		}
	}
	for _, item := range items {
		if content, found := data[item.Key]; found {
			files = append(files, file{item.Path, content, cmp.Or(item.Mode, from.DefaultMode)})
		} else if !from.Optional {
			return nil, fmt.Errorf("references non-existent key %s", item.Key)
		}
	}
	return files, nil
}

// read returns whichever of the two references is set, and the data that it refers to.
func (w *worker) read(secret, configMap *reference) (from *reference, data map[string][]byte, err error) {
	data = map[string][]byte{}
	switch from = cmp.Or(secret, configMap); from {
	case nil:
		return nil, nil, errors.New("the pod runner does not support this source")
	case secret:
		var found struct{ Data map[string][]byte }
		err = w.api.call("GET", w.pod.sibling("secrets", cmp.Or(from.SecretName, from.Name)), nil, &found)
		maps.Copy(data, found.Data)
	default:
		var found struct {
			Data       map[string]string
			BinaryData map[string][]byte
		}
		err = w.api.call("GET", w.pod.sibling("configmaps", from.Name), nil, &found)
		maps.Copy(data, found.BinaryData)
		for key, text := range found.Data {
			data[key] = []byte(text)
		}
	}
	if from.Optional && errors.Is(err, errNotFound) {
		err = nil
	}
	return from, data, err
}

// token asks for a token of the pod's ServiceAccount that ends with the pod.
func (w *worker) token(audience string, seconds int) (string, error) {
	spec := object{
		"expirationSeconds": seconds,
		"boundObjectRef":    object{"apiVersion": "v1", "kind": "Pod", "name": w.pod.Metadata.Name, "uid": w.pod.Metadata.UID},
	}
	if audience != "" {
		spec["audiences"] = []string{audience}
	}
	var issued struct{ Status struct{ Token string } }
	err := w.api.call("POST", w.pod.sibling("serviceaccounts", w.pod.Spec.ServiceAccountName)+"/token", object{"spec": spec}, &issued)
	return issued.Status.Token, err
}
