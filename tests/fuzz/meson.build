# A target is fuzz_NAME.c, with its seeds and words under that name in seeds.py.
fuzz_targets = [
  'buffer',
  'ctf2',
  'decoder',
  'expression',
  'flow',
  'live',
  'period',
  'rules',
  'tsdl',
]

fuzz_dependencies = [core]
if json_c.found()
  fuzz_targets += ['saved', 'session']
  fuzz_dependencies = [daemon]
endif

fuzz_support = static_library('fuzz_support', 'fuzz.c', 'sample_trace.c', dependencies: core)
foreach name : fuzz_targets
  if get_option('fuzzers')
    executable('fuzz_' + name, 'fuzz_' + name + '.c',
      link_args: '-fsanitize=fuzzer', link_with: fuzz_support, dependencies: fuzz_dependencies)
  else
    # Only compiled, so that the linters see it and a change of interface does not go unnoticed.
    static_library('fuzz_' + name, 'fuzz_' + name + '.c', dependencies: fuzz_dependencies)
  endif
endforeach
