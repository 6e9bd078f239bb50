puppet = executable('puppet', 'puppet.c', 'puppet_events.c', 'puppet_processes.c', 'puppet_vandal.c',
  c_args: '-DPLUGIN_FOLDER="@0@"'.format(meson.current_build_dir()),
  include_directories: internal,
  dependencies: [libeosin, cc.find_library('dl', required: false)])

foreach name, library : {'one': libeosin_shared, 'two': libeosin_shared, 'static': libeosin_static}
  shared_module('plugin_' + name, 'plugin.c',
    name_prefix: '',
    c_args: '-DPLUGIN_NAME="@0@"'.format(name),
    include_directories: public,
    dependencies: threads,
    link_with: library)
endforeach

executable('awkward', 'awkward.c', dependencies: libeosin)
executable('twin', 'twin.c', dependencies: libeosin)
executable('fields_c', 'fields.c', dependencies: libeosin)
add_languages('cpp', native: false)
executable('fields_cpp', 'fields.cpp', dependencies: libeosin)
executable('stalls', 'stalls.c', dependencies: libeosin)

if json_c.found()
  executable('subscriber', 'subscriber.c', include_directories: public,
    link_with: libeosin_ctl_shared)
  executable('controller', 'controller.c', include_directories: public,
    link_with: libeosin_ctl_shared)
endif
