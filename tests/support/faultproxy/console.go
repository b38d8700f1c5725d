package faultproxy

import (
	"encoding/json"
	"net/http"
	"strings"
)

// ConsoleReads picks the requests for a server's console log.
var ConsoleReads = Match{
	Service: "compute", Method: http.MethodPost, Path: "/action$",
	When: func(r Request) bool { return strings.Contains(r.Body, "os-getConsoleOutput") },
}

// Console gives every server this console log. The lab's servers have none unless they are real guests.
func Console(log string) Fault {
	body, _ := json.Marshal(map[string]string{"output": log}) // strings always encode
	return Fault{Match: ConsoleReads, Times: Always, Status: http.StatusOK, Body: string(body)}
}
