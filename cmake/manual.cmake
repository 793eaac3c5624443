# Writes man1/ in the current folder, from the flag tables of the programs in TOOLS.
function(write_page name)
  execute_process(COMMAND ${ARGN} --help=man OUTPUT_FILE man1/${name}.1 COMMAND_ERROR_IS_FATAL ANY)
endfunction()

file(REMOVE_RECURSE man1)
file(MAKE_DIRECTORY man1)
execute_process(COMMAND ${TOOLS}/sprof --help=words OUTPUT_VARIABLE words COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[^\n]+" commands "${words}")
foreach(command ${commands})
  write_page(sprof-${command} ${TOOLS}/sprof ${command})
endforeach()
write_page(sprof-dump ${TOOLS}/sprof-dump)
write_page(sprof ${TOOLS}/sprof)
