/* A stub of MacTypes.h for Linux.
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0 */
#ifndef OBJTAG_MAC_TYPES_H
#define OBJTAG_MAC_TYPES_H

typedef unsigned char Boolean, UInt8;
typedef unsigned short UniChar, UInt16;
typedef unsigned int UInt32;
typedef unsigned long long UInt64;
typedef signed char SInt8;
typedef short SInt16;
typedef int SInt32;
typedef long long SInt64;
typedef float Float32;
typedef double Float64;

#endif
