package secret

import (
	"os"
	"slices"
	"strings"
	"sync"
)

// withheld has the variables that were taken out of the process's environment, by name.
var withheld sync.Map

// Withhold takes variables out of the environment, with any other that has the value of one, so
// that no child inherits them, whoever starts it. [LookupEnv] still finds them.
func Withhold(names ...string) {
	var values []string
	for _, name := range names {
		if value, _ := LookupEnv(name); len(value) >= shortest { // a placeholder such as "none" may be any variable's value
			values = append(values, value)
		}
	}
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); slices.Contains(names, name) || slices.Contains(values, value) {
			withheld.Store(name, value)
			_ = os.Unsetenv(name) // it came from the environment, so it is a name
		}
	}
}

// LookupEnv is [os.LookupEnv] as it was before [Withhold].
func LookupEnv(name string) (value string, isSet bool) {
	if value, isSet = os.LookupEnv(name); isSet {
		return value, true
	}
	kept, _ := withheld.Load(name)
	value, isSet = kept.(string)
	return value, isSet
}

// Pass returns NAME=VALUE for each of names that is set, for a child that may have them.
func Pass(names []string) (variables []string) {
	for _, name := range names {
		if value, isSet := LookupEnv(name); isSet {
			variables = append(variables, name+"="+value)
		}
	}
	return variables
}
