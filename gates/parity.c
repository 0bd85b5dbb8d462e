#include <lockstep/parity.h>
