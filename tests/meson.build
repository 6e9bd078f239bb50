cmocka = dependency('cmocka')

unit_tests = [
  'base',
  'change',
  'charts',
  'ctf',
  'digits',
  'expression',
  'flow_parts',
]
foreach name : unit_tests
  test(name, executable('test_' + name, 'unit/test_' + name + '.c', dependencies: [core, cmocka]))
endforeach

subdir('programs')
subdir('fuzz')

test('collector', executable('test_collector', 'unit/test_collector.c',
  c_args: '-DPUPPET="@0@"'.format(puppet.full_path()), dependencies: [core, cmocka]))
test('protocol', executable('test_protocol', 'unit/test_protocol.c',
  link_with: tracer_objects, dependencies: [core, cmocka, threads]))
test('rules', executable('test_rules', 'unit/test_rules.c',
  link_with: fuzz_support, dependencies: [core, cmocka]))
