//! Vectors for the class lookup of a word.

use crate::generate::builder::{VectorBuilder, VectorTemplate, get_rule};
use objtag::suite::Setting;

const RULE: &str = "class.look-up";
const PAYLOAD: u64 = 0x0009_abcd_ef12_3456;

pub fn add_class_lookups(builder: &mut VectorBuilder) {
    let limits = &get_rule("envelope.extended").limits;
    let (mark, first, last) = (limits["mark"], limits["first"], limits["last"]);
    let first_upper_tag = get_rule("obfuscation.upper-tags").limits["first"];
    // Under an obfuscator, one basic tag sits in the slot that would otherwise mark an extended one.
    for tag in (0..mark).chain([first, 12, 19, first_upper_tag, last]) {
        builder.add_for_all_layouts(
            RULE,
            &format!("tag-{tag}"),
            VectorTemplate::Class(tag, PAYLOAD),
        );
    }
    builder.add_for_all_layouts(
        RULE,
        "heap-address",
        VectorTemplate::DecodeWord(0x6000_0069_65a0),
    );

    // These releases lack some of the variables, or any class in the extended table.
    for (target, highest) in [
        ("x86_64-apple-macos10.9", mark),
        ("x86_64-apple-macos10.12", first),
        ("arm64-apple-ios9", mark),
        ("arm64-apple-ios10", first),
    ] {
        let setting = Setting::unobfuscated(target.parse().unwrap());
        for tag in [3, highest] {
            let name = format!("{}/tag-{tag}", target.replace("-apple", ""));
            builder.add_for_setting(RULE, &name, &setting, &VectorTemplate::Class(tag, PAYLOAD));
        }
    }
}
