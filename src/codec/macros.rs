//! Macros that replace `?`, `strum` and `thiserror` in code that is `const` and has no dependencies.

/// `?` for `const fn`, with an optional constructor that wraps the error.
macro_rules! const_try {
    ($result:expr $(, $wrap:path)?) => {
        match $result {
            Ok(value) => value,
            Err(error) => return Err($($wrap)?(error)),
        }
    };
}

/// Declares an enum with a name and optional aliases for each variant, and implements `Display`.
macro_rules! string_enum {
    ($(#[$meta:meta])+ pub enum $type:ident {$(
        $(#[$doc:meta])+ $variant:ident = $name:literal $(| $alias:literal)*,
    )+}) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $(#[$meta])+
        pub enum $type {
            $($(#[$doc])+ $variant,)+
        }

        impl $type {
            /// The name that `Display` prints.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)+ }
            }

            /// Returns the variant whose name or alias is `text`, ignoring ASCII case.
            #[allow(dead_code, reason = "some enums are never parsed")]
            pub(crate) fn from_name(text: &[u8]) -> Option<Self> {
                let names = [$(($name, Self::$variant), $(($alias, Self::$variant),)*)+];
                let matching_entry = names.iter().find(|(name, _)| name.as_bytes().eq_ignore_ascii_case(text));
                matching_entry.map(|&(_, variant)| variant)
            }
        }

        impl core::fmt::Display for $type {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.pad(self.name())
            }
        }
    };
}

/// Declares an error enum with a message for each variant. The message is also the variant's documentation.
macro_rules! error_enum {
    ($(#[$meta:meta])+ pub enum $name:ident {$(
        $variant:ident $(($item:ident: $item_type:ty))? $({ $($field:ident: $field_type:ty),+ })?
            => $message:literal $(, $argument:ident = $value:expr)*;
    )+}) => {
        $(#[$meta])+
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[allow(missing_docs, reason = "the message describes each field")]
        pub enum $name {
            $(#[doc = concat!("`", $message, "`")]
            $variant $(($item_type))? $({ $($field: $field_type),+ })?,)+
        }

        impl core::fmt::Display for $name {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                match *self {$(
                    Self::$variant $(($item))? $({ $($field),+ })? =>
                        write!(f, $message $(, $argument = $value)*),
                )+}
            }
        }

        impl core::error::Error for $name {}
    };
}

pub(crate) use {const_try, error_enum, string_enum};
