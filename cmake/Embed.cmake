# Writes OUTPUT, a C file that defines SYMBOL as the bytes of INPUT.
file(READ ${INPUT} bytes HEX)
string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
file(WRITE ${OUTPUT} "_Alignas(16) const unsigned char ${SYMBOL}[] = \"${bytes}\";\n")
file(SIZE ${INPUT} size)
file(APPEND ${OUTPUT} "const unsigned long ${SYMBOL}_size = ${size};\n")
