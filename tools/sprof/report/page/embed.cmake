# Puts the report's page together and writes it as C: cmake -DOUTPUT=FILE -P embed.cmake
cmake_minimum_required(VERSION 3.21)

foreach(name report list flame)
  file(READ ${CMAKE_CURRENT_LIST_DIR}/${name}.css style)
  string(APPEND STYLE "${style}")
endforeach()
foreach(name dom text demangled guid model labels search layout view list columns functions matches
        finder source detail colours tooltip flame overview main)
  file(READ ${CMAKE_CURRENT_LIST_DIR}/${name}.js script)
  string(APPEND SCRIPT "${script}")
endforeach()

# Indentation and lines of comment would only take room from the data.
foreach(part STYLE SCRIPT)
  string(REGEX REPLACE "\n[ \n]*(//[^\n]*\n[ \n]*)*" "\n" ${part} "${${part}}")
endforeach()

file(READ ${CMAKE_CURRENT_LIST_DIR}/report.html page)
string(REGEX MATCH "(.*)@DATA@(.*)" page "${page}")
set(start "${CMAKE_MATCH_1}")
set(end "${CMAKE_MATCH_2}")

foreach(half start end)
  string(CONFIGURE "${${half}}" text @ONLY)
  string(HEX "${text}" bytes)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${bytes}")
  string(APPEND source "const char report_page_${half}[] = {${bytes}0};\n")
endforeach()
file(WRITE ${OUTPUT} "${source}")
