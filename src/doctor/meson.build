# Apart from the core, since some checks talk to the daemon.
doctor_sources = files('doctor.c', 'folders.c', 'machine.c', 'round_trip.c')
doctor_arguments = ['-DHAS_JSON_C=0', '-DHAS_EXPAT=0']
doctor_dependencies = [core]
if json_c.found()
  doctor_sources += files('sessions.c')
  doctor_arguments = control_arguments + ['-DHAS_JSON_C=1',
    '-DHAS_EXPAT=@0@'.format(expat.found().to_int())]
  doctor_dependencies += control
endif

doctor = declare_dependency(link_with: static_library('doctor', doctor_sources,
  c_args: doctor_arguments, dependencies: doctor_dependencies))
