package shell

// harmlessOptions returns, in the notation of parseOptions, the options with which a program only
// reads the files that its operands name. Left out are those that write, run something, follow
// links, never end, or take more file names from a file.
func harmlessOptions(program string) (options string, listed bool) {
	switch program {
	case "cd", "dirname", "nproc", "sleep", "whoami", "tac", "rev", "md5sum", "sha1sum", "sha256sum", "cksum":
		return "", true
	case "awk":
		return "F:", true
	case "basename":
		return "as:", true
	case "cat":
		return "AbeEnstTuv number show-all", true
	case "cmp":
		return "bls", true
	case "column":
		return "ts:", true
	case "comm":
		return "123", true
	case "cut":
		return "b:c:d:f:s delimiter= fields= complement", true
	case "date":
		return "uRI? utc iso-8601", true
	case "df":
		return "hkiTP", true
	case "diff":
		return "abBciNqrsuwyU: brief unified recursive color side-by-side ignore-all-space", true
	case "du":
		return "abchkmsxd: max-depth= summarize human-readable apparent-size exclude=", true
	case "egrep", "fgrep", "grep":
		return "#aA:bB:cC:e:EFGhHiIlLm:noPqrsvwxzZ color colour count exclude= exclude-dir= extended-regexp files-with-matches " +
			"files-without-match fixed-strings ignore-case include= invert-match line-number max-count= no-filename only-matching " +
			"quiet recursive regexp= with-filename word-regexp context= after-context= before-context=", true
	case "file":
		return "bi brief mime mime-type mime-encoding", true
	case "head", "tail":
		return "#c:n:qv lines= bytes=", true
	case "hexdump":
		return "Ccn:s:", true
	case "id":
		return "ugGn", true
	case "jq":
		return "acCejMnrRsS raw-output compact-output slurp sort-keys tab", true
	case "ls":
		return "1aAbBcCdfFgGhiklmnopqQrRsStuUvxX all almost-all color classify group-directories-first human-readable recursive reverse sort time-style", true
	case "nl":
		return "b:n:s:v:w:", true
	case "od":
		return "A:bcdj:N:t:vx", true
	case "paste":
		return "sd:", true
	case "pwd":
		return "LP", true
	case "readlink", "realpath":
		return "efmn", true
	case "rg":
		return "aA:bB:cC:e:Fg:HiIlm:M:nNoPqr:sSt:T:uUvwx0 after-context= before-context= case-sensitive color= column context= count " +
			"count-matches files files-with-matches files-without-match fixed-strings glob= heading hidden ignore-case invert-match json " +
			"line-number max-columns= max-count= max-depth= multiline no-filename no-heading no-ignore no-line-number no-messages " +
			"only-matching pcre2 quiet regexp= replace= smart-case sort= stats trim type= type-not= vimgrep with-filename word-regexp", true
	case "sed":
		return "nEre: quiet", true
	case "seq":
		return "ws:", true
	case "shasum":
		return "a:", true
	case "sort":
		return "bdfghk:Mnrst:uVz reverse unique numeric-sort human-numeric-sort key=", true
	case "stat":
		return "c:ft format= printf=", true
	case "tr":
		return "cCds", true
	case "tree":
		return "adfFhiCDpsI:L:P: dirsfirst gitignore noreport prune", true
	case "type", "which":
		return "a", true
	case "uname":
		return "amnoprsv", true
	case "uniq":
		return "cdiu count", true
	case "wc":
		return "clLmw lines words bytes chars", true
	case "xxd":
		return "c:g:l:ps:", true
	}
	return "", false
}
