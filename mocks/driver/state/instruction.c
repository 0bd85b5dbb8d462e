#include "driver/state/instruction.h"

#include <dlfcn.h>
#include <stddef.h>
#include <string.h>

enum { LOCK = 0xf0, OPERAND_SIZE = 0x66, AS_DOUBLE = 0xf2, AS_FLOAT = 0xf3, REX = 0x40, WIDE = 8 };
enum { ESCAPE = 0x0f, SHORT_VEX = 0xc5, LONG_VEX = 0xc4, EVEX = 0x62 };
enum { EXCHANGE = 0x86, STORE = 0x89, LOAD_BYTE = 0x8a, LOAD = 0x8b };

bool lk_instruction_is_atomic(const unsigned char *code)
{
    while (*code == OPERAND_SIZE || (*code & 0xf0) == REX)
        code++;
    return *code == LOCK || (*code & 0xfe) == EXCHANGE;
}

static bool is_among(unsigned char byte, const char *bytes)
{
    return byte && strchr(bytes, byte);
}

/* The bytes from an instruction's ModRM byte to its end, if it has no immediate operand. */
static size_t operand_length(const unsigned char *operand)
{
    const unsigned mode = *operand >> 6, indexed = (*operand & 7) == 4;
    const bool absolute = mode == 0 && (operand[indexed] & 7) == 5;
    return 1 + indexed + (mode == 1 ? 1U : mode == 2 || absolute ? 4U : 0U);
}

/* Of the opcodes behind the escape: a move of a whole vector, or of one or two bytes. */
static bool moves_plainly(unsigned char opcode, bool scalar)
{
    return opcode == 0x10 ? !scalar : is_among(opcode, "\x28\x6f\x7e\xb6\xb7");
}

/* Another move to or from memory, or a mask. */
static bool continues_copy(const unsigned char *code, bool wide)
{
    code += *code == OPERAND_SIZE;
    const bool also_wide = (*code & 0xf8) == (REX | WIDE);
    code += (*code & 0xf0) == REX;
    if (*code == LOAD || *code == STORE)
        return wide && also_wide && code[1] >> 6 != 3;
    return is_among(*code, "\x24\x25") ||
           (is_among(*code, "\x80\x81\x83") && (code[1] >> 3 & 7) == 4);
}

bool lk_instruction_may_copy(const unsigned char *code)
{
    if (*code == SHORT_VEX || *code == LONG_VEX || *code == EVEX) {
        const size_t prefixes = *code == SHORT_VEX ? 1 : 2;
        return moves_plainly(code[prefixes + 1 + (*code == EVEX)], (code[prefixes] & 3) >= 2);
    }
    const bool scalar = *code == AS_DOUBLE || *code == AS_FLOAT;
    code += scalar || *code == OPERAND_SIZE;
    const bool wide = (*code & 0xf8) == (REX | WIDE);
    code += (*code & 0xf0) == REX;
    if (*code == ESCAPE)
        return moves_plainly(code[1], scalar);
    if (*code == LOAD)
        return continues_copy(code + 1 + operand_length(code + 1), wide);
    return *code == LOAD_BYTE || is_among(*code, "\xa4\xa5"); /* or a string's */
}

bool lk_instruction_is_in_libc(const void *code)
{
    Dl_info found;
    return dladdr(code, &found) && found.dli_fname && strstr(found.dli_fname, "/libc.so");
}
