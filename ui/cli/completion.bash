# Completion of fanloft for bash. Load it with: source <(fanloft completion bash)
_fanloft() {
	local typed=${COMP_LINE:0:COMP_POINT} words suggestion
	read -ra words <<<"$typed"
	[[ $typed == *' ' ]] && words+=('')
	COMPREPLY=()
	while IFS= read -r suggestion; do
		[[ $suggestion == :* ]] || COMPREPLY+=("$(printf %q "$suggestion")")
	done < <("$1" __completeNoDesc "${words[@]:1}" 2>/dev/null)
}
complete -o default -F _fanloft fanloft
