# cmake -P KilnDigest.cmake -- HEADER FILE...
#
# Writes a header that declares nothing and changes whenever one of the files does. A comment would not survive the
# preprocessor, whose output caches fall back on; the name in a line marker does.

cmake_policy(VERSION 3.20)
set(digests "")
math(EXPR last "${CMAKE_ARGC} - 1")
foreach(index RANGE 5 ${last})
  file(MD5 "${CMAKE_ARGV${index}}" digest)
  string(APPEND digests " ${digest}")
endforeach()
set(marker "<kiln${digests}>")
file(CONFIGURE OUTPUT "${CMAKE_ARGV4}" CONTENT "#line 1 \"@marker@\"\n")
