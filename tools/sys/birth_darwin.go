package sys

import "golang.org/x/sys/unix"

// BirthTime returns when a file was made, which a rename leaves alone, or 0 if that is not known.
func BirthTime(path string) int64 {
	var st unix.Stat_t
	// Setting an earlier time of change moves the birth back to it, and then it tells nothing.
	if unix.Lstat(path, &st) != nil || st.Btim == st.Mtim {
		return 0
	}
	return st.Btim.Nano()
}
