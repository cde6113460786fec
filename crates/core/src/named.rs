/// Declares an enum whose variants have the names that users type and that result files hold.
///
/// The names are in lower case, and are read in any case. A last variant after `;` is read and written
/// too, but an error does not offer it as a choice.
macro_rules! named_enum {
    (
        $(#[$meta:meta])*
        $name:ident {
            $($(#[$variant_meta:meta])* $variant:ident = $text:literal,)+
            $(; $(#[$unlisted_meta:meta])* $unlisted:ident = $unlisted_text:literal,)?
        }
    ) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        pub enum $name {
            $($(#[$variant_meta])* #[serde(rename = $text)] $variant,)+
            $($(#[$unlisted_meta])* #[serde(rename = $unlisted_text)] $unlisted,)?
        }

        impl $name {
            /// The name that users type.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)+
                    $(Self::$unlisted => $unlisted_text,)?
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(self.name())
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::Error;

            fn from_str(text: &str) -> $crate::Result<Self> {
                match text.trim().to_lowercase().as_str() {
                    $($text => Ok(Self::$variant),)+
                    $($unlisted_text => Ok(Self::$unlisted),)?
                    _ => Err($crate::Error::Invalid(format!("`{text}` is not one of {}", [$($text),+].join(", ")))),
                }
            }
        }
    };
}
pub(crate) use named_enum;
