// Tests the Swift usage that objtag_key.h documents.
import Foundation

let key = objtag_copy_key() as String
precondition(key.hasPrefix("0x"), key)
