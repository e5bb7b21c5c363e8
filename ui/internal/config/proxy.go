package config

import (
	"cmp"
	"net/http"
	"net/url"
	"os"
	"strings"

	"golang.org/x/net/http/httpproxy"
)

// UseAllProxy lets ALL_PROXY, which Go does not read, stand in for HTTPS_PROXY and HTTP_PROXY. Call it before any request.
func UseAllProxy() {
	all := cmp.Or(os.Getenv("ALL_PROXY"), os.Getenv("all_proxy"))
	if all == "" {
		return
	}
	if rest, isSocks := strings.CutPrefix(all, "socks://"); isSocks { // as GNOME writes it
		all = "socks5://" + rest
	}
	settings := httpproxy.FromEnvironment()
	settings.HTTPProxy, settings.HTTPSProxy = cmp.Or(settings.HTTPProxy, all), cmp.Or(settings.HTTPSProxy, all)
	proxyFor := settings.ProxyFunc()
	http.DefaultTransport.(*http.Transport).Proxy = func(req *http.Request) (*url.URL, error) { return proxyFor(req.URL) }
}
