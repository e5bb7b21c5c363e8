// Finds: double parse size main.
package main

import (
	"fmt"
	"net/url"
)

type list[T any] []T

func double(n int) int { return 2 * n }

func parse(url *url.URL) (*url.URL, error) {
	return url.Parse("{")
}

func (l list[T]) size() (n int) { return len(l) }

func main() {
	u, err := parse(&url.URL{})
	fmt.Println(double(2), u == nil, err, list[int]{1}.size())
}
