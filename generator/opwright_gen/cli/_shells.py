"""Completion after the `=` of `--category=math`, which click gets wrong in a different way for each shell."""

from __future__ import annotations

from click.shell_completion import BashComplete, CompletionItem, FishComplete, ZshComplete, add_completion_class


class _Bash(BashComplete):
    """Bash hands over three words, and click would take the `=` for the value."""

    def get_completion_args(self) -> tuple[list[str], str]:
        words, start = super().get_completion_args()
        return [word for word in words if word != "="], start


class _Fish(FishComplete):
    """Fish drops an offer that does not start with the whole word."""

    def get_completions(self, args: list[str], incomplete: str) -> list[CompletionItem]:
        items = super().get_completions(args, incomplete)
        flag, equals, _ = incomplete.partition("=")
        if not (equals and flag.startswith("-")):
            return items
        return [CompletionItem(f"{flag}={item.value}", item.type, item.help) for item in items]


class _Zsh(ZshComplete):
    """Click's script replaces the flag with its value, and needs `compinit` to have run."""

    source_template = """\
#compdef %(prog_name)s

%(complete_func)s() {
    local kind word help
    local -a offers lines
    lines=(${(f)"$(COMP_WORDS="$words" COMP_CWORD=$((CURRENT - 1)) %(complete_var)s=zsh_complete %(prog_name)s)"})
    compset -P 1 '*='
    for kind word help in "${lines[@]}"; do
        case $kind in
            dir) _files -/ ;;
            file) _files ;;
            plain) [[ $help == _ ]] && offers+=("${word//:/\\\\:}") || offers+=("$word:$help") ;;
        esac
    done
    (( ! $#offers )) || _describe -V value offers
}

if [[ $zsh_eval_context[-1] == loadautofunc ]]; then
    %(complete_func)s "$@"
else
    (( $+functions[compdef] )) || { autoload -Uz compinit && compinit -i }
    compdef %(complete_func)s %(prog_name)s
fi
"""


def register_shells() -> None:
    for shell in (_Bash, _Fish, _Zsh):
        add_completion_class(shell)
