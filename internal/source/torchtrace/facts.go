package torchtrace

import (
	"bytes"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// readRank reads the value of "distributedInfo".
func (r *reader) readRank() error {
	var info struct {
		Rank *int `json:"rank"`
	}
	err := json.UnmarshalDecode(r.in.Decoder, &info)
	if info.Rank != nil {
		r.batch.Process.Facts["RANK"] = strconv.Itoa(*info.Rank)
	}
	return err
}

// deviceFacts maps the keys of a device's properties in a trace to those of our facts.
var deviceFacts = map[string]string{
	"name":         "name",
	"numSms":       "sms",
	"computeMajor": "compute_major",
	"computeMinor": "compute_minor",
}

// readDevices reads the value of "deviceProperties".
func (r *reader) readDevices() error {
	var devices []map[string]jsontext.Value
	err := json.UnmarshalDecode(r.in.Decoder, &devices)

	for _, properties := range devices {
		id := string(properties["id"])
		facts := gpulog.Facts{"uuid": "device-" + id} // a trace has no UUIDs
		for property, fact := range deviceFacts {
			facts[fact] = string(bytes.Trim(properties[property], `"`))
		}
		index, _ := strconv.Atoi(id)
		r.batch.Process.Devices[uint8(index)] = facts
	}
	return err
}
