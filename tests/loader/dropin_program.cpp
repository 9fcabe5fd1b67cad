#include "dropin_program.c" /* NOLINT(bugprone-suspicious-include) */
