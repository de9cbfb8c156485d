import { basename } from 'node:path';
import { EXIT, UsageError } from '../../../engine/util/errors.js';
import { oneLine } from '../../../engine/util/text.js';
import { SHELLS } from '../catalog/words.js';
import type { Args } from '../command.js';

// Each script calls `benchtop __complete`, so a saved one never goes stale. None evaluates the answer.
const SCRIPTS: Record<(typeof SHELLS)[number], string> = {
  bash: `_benchtop() {
  local line=\${COMP_LINE:0:COMP_POINT} words=() lines i word
  # Bash splits words at = and :, so those with no space between them are joined again.
  for ((i = 0; i <= COMP_CWORD; i++)); do
    if ((i == 0)) || [[ $line == [[:space:]]* ]]; then words+=(''); fi
    line=\${line#"\${line%%[![:space:]]*}"}
    word=\${COMP_WORDS[i]}
    if ((i == COMP_CWORD)); then word=$line; fi
    words[\${#words[@]} - 1]+=$word
    line=\${line:\${#word}}
  done
  mapfile -t lines < <(benchtop __complete "\${words[@]:1}" 2>/dev/null)
  COMPREPLY=()
  case \${lines[0]-} in
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
    words) for word in "\${lines[@]:1}"; do COMPREPLY+=("\${word%%$'\\t'*}"); done ;;
  esac
}
complete -F _benchtop benchtop`,

  zsh: `_benchtop() {
  local -a lines
  lines=("\${(@f)$(benchtop __complete "\${(@)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)}")
  compset -P '--[^=]#='
  case $lines[1] in
    files) _files ;;
    folders) _files -/ ;;
    words)
      lines=("\${(@)\${(@)lines[2,-1]}/$'\\t'/:}")
      _describe benchtop lines ;;
  esac
}
(( $+functions[compdef] )) || { autoload -Uz compinit && compinit }
compdef _benchtop benchtop`,

  fish: `function __benchtop
    set -l words (commandline -opc)
    set -e words[1]
    set -l word (commandline -ct)
    set -l lines (benchtop __complete $words "$word" 2>/dev/null)
    set -l flag (string match -r -- '^--[^=]*=' "$word")
    switch "$lines[1]"
        case files folders
            # For a command that it does not know, fish lists files.
            set -l paths (complete -C "__benchtop_paths $word")
            test $lines[1] = folders; and set paths (string match -- '*/' $paths)
            string join \\n -- $paths
        case words
            set -e lines[1]
            string join \\n -- "$flag"$lines
    end
end
complete -c benchtop -f -a '(__benchtop)'`,
};

export function completion({ words: [named] }: Args): number {
  const shell = SHELLS.find((each) => each === (named ?? basename(process.env.SHELL ?? '')));
  if (shell === undefined) {
    const cause = named === undefined ? 'SHELL names none of them' : `not "${oneLine(named, 40)}"`;
    throw new UsageError(`There is completion for ${SHELLS.join(', ')}; ${cause}.\nName one: benchtop completion bash`);
  }
  process.stdout.write(`${SCRIPTS[shell]}\n`);
  return EXIT.ok;
}
