python_sources = files(
  '__init__.py',
  '__main__.py',
  '_arguments.py',
  '_array.py',
  '_buffer.py',
  '_checks.py',
  '_context.py',
  '_declarations.py',
  '_device.py',
  '_dlpack.py',
  '_errors.py',
  '_extension.pyi',
  '_fast.py',
  '_flat.py',
  '_flat_declarations.pyi',
  '_foreign.py',
  '_frameworks.py',
  '_host.py',
  '_identity.py',
  '_kept.py',
  '_kernel.py',
  '_layout.py',
  '_library.py',
  '_linker.py',
  '_memory.py',
  '_mirror_declarations.pyi',
  '_module.py',
  '_pool.py',
  '_program.py',
  '_pyinstaller.py',
  '_resource.py',
  '_stream.py',
  '_torch_gradients.py',
  'cache.py',
  'hook-cuhitch.py',
  'jax.py',
  'py.typed',
  'raw.py',
  'torch.py',
)
if installs_python
  interpreter.install_sources(python_sources, subdir: 'cuhitch')
endif

# pyproject.toml installs this tag alone, so a wheel holds the package and nothing else.
into_package = {
  'install': installs_python,
  'install_dir': interpreter.get_install_dir() / 'cuhitch',
  'install_tag': 'python-runtime',
}

python_package = [
  custom_target(
    'python_declarations',
    output: ['_flat_declarations.py', '_mirror_declarations.py'],
    command: generate,
    depfile: 'python_declarations.d',
    kwargs: into_package,
  ),
  custom_target(
    'python_library',
    input: cuhitch_shared,
    output: is_windows ? 'cuhitch.dll' : 'libcuhitch.so.1',
    command: [python, '-c', 'import shutil, sys; shutil.copy(*sys.argv[1:])', '@INPUT@', '@OUTPUT@'],
    kwargs: into_package,
  ),
  custom_target('python_headers', kwargs: into_package + gathered_headers),
]

# The extension is given the addresses of the functions that it calls. It links to the library only
# so that Nuitka bundles that. With link_with, it would also have a search path into the build.
extension = {
  'sources': files(
    '../extension/arrays.c',
    '../extension/config.c',
    '../extension/copy.c',
    '../extension/handles.c',
    '../extension/launch.c',
    '../extension/module.c',
    '../extension/xla.c',
  ),
  'include_directories': public_includes,
  'gnu_symbol_visibility': is_windows ? '' : 'hidden',
  'link_with': is_windows ? cuhitch_shared : [],
  'link_args': is_windows ? [] : [cuhitch_shared.full_path(), '-Wl,-rpath,$ORIGIN'],
  'link_depends': cuhitch_shared,
} + into_package

wants_extension = get_option('python_extension').disable_auto_if(is_windows or meson.is_cross_build())
target_python = get_option('python_target')
if target_python != '' and wants_extension.allowed()
  # Meson would ask the Python that runs here for the headers and for the file's name.
  target_headers = target_python / (is_windows ? 'include' : 'include/python3.11')
  python_package += shared_module(
    '_extension',
    name_prefix: '',
    name_suffix: is_windows ? 'pyd' : 'abi3.so',
    c_args: ['-DPy_LIMITED_API=0x030b0000', '-isystem', target_headers],
    dependencies: declare_dependency(
      compile_args: is_windows ? '-DMS_WIN64' : [],
      link_args: is_windows ? target_python / 'libs/python3.lib' : [],
    ),
    kwargs: extension,
  )
else
  # Free-threaded Python has no stable ABI, and the extension relies on the interpreter's lock.
  wants_extension = wants_extension.require(
    interpreter.get_variable('Py_GIL_DISABLED', 0) != 1,
    error_message: 'free-threaded Python cannot have the extension',
  )
  python_headers = interpreter.dependency(required: wants_extension)
  c = meson.get_compiler('c')
  if c.has_header('Python.h', dependencies: python_headers, required: wants_extension)
    extension += meson.version().version_compare('>=1.3') ? {'limited_api': '3.11'} : {}
    python_package += interpreter.extension_module('_extension', kwargs: extension)
  endif
endif

# With the sources copied beside the rest, this folder of the build can be imported.
if get_option('tests')
  foreach source : python_sources
    python_package += fs.copyfile(source)
  endforeach
endif

alias_target('python', python_package)
