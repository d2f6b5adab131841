/* Checks a decoder of lsb numbers and short strings against the exported header. */
#include "objtag_vectors.h"
#include <stdio.h>
#include <string.h>

int main(void) {
    int number_count = 0, string_count = 0;
    for (const struct objtag_case *c = objtag_cases; c < objtag_cases + OBJTAG_CASE_COUNT; c++) {
        if (c->advisory || strcmp(c->layout, "lsb") || strncmp(c->request, "decode", 6)) continue;
        uint64_t deobfuscated = c->word ^ c->obfuscator;
        int matches = 1;
        if (!strncmp(c->reply, "number", 6)) {
            matches = (int64_t)deobfuscated >> 8 == c->integer;
            number_count++;
        } else if (!strncmp(c->reply, "string", 6) && c->text_length <= 7) {
            for (size_t i = 0; i < c->text_length; i++) matches &= (char)(deobfuscated >> (8 + 8 * i)) == c->text[i];
            string_count++;
        }
        if (!matches) return puts(c->id), 1;
    }
    return number_count < 100 || string_count < 50;
}
