//! What it takes for a type to be stored: a name, a shape, a version, and the times at which it is due and expires.

use jiff::Timestamp;
use postern_domain::base::json;
use postern_domain::base::versions::{self, Needs, Unreadable, Upgrade};
use serde_with::de::DeserializeAsWrap;
use serde_with::ser::SerializeAsWrap;
use serde_with::{DeserializeAs, SerializeAs};

use super::index::Attributes;

/// A kind of stored item. [`layout`](super::layout) gives each its key.
pub trait Record: Sized + Send + Sync {
    /// For messages, and for its golden file.
    const NAME: &'static str;
    /// The steps from version 1 to the latest.
    const UPGRADES: &'static [Upgrade] = &[];
    /// The type that states its JSON.
    type Shape: SerializeAs<Self> + for<'de> DeserializeAs<'de, Self>;

    /// What a reader of this value must have. A version that only adds a restriction overrides this, so that older
    /// releases refuse the values which use the restriction, and still read the rest.
    fn needs(&self) -> Needs {
        Needs::latest(Self::UPGRADES)
    }

    /// DynamoDB removes the item some days after this, so readers check the time themselves.
    fn expires(&self) -> Option<Timestamp> {
        None
    }

    /// From this time on, the sweep wakes the worker for the item.
    fn due(&self) -> Option<Timestamp> {
        None
    }

    /// The attributes by which the table's indexes list it.
    fn indexed(&self) -> Attributes {
        Vec::new()
    }
}

pub(super) fn write<T: Record>(value: &T) -> String {
    json::write(&SerializeAsWrap::<T, T::Shape>::new(value))
}

pub(super) fn read<T: Record>(json: &[u8], upgrades: &[Upgrade]) -> Result<T, Unreadable> {
    versions::read(json, upgrades).map(DeserializeAsWrap::<T, T::Shape>::into_inner)
}

/// Lets each `#[serde(remote)]` shape be a [`Record::Shape`], and stand inside an `Option`, a `Vec` or a `Box`.
macro_rules! shapes {
    ($($shape:ty => $value:ty),+ $(,)?) => {$(
        impl serde_with::SerializeAs<$value> for $shape {
            fn serialize_as<S: serde::Serializer>(value: &$value, serializer: S) -> Result<S::Ok, S::Error> {
                Self::serialize(value, serializer)
            }
        }

        impl<'de> serde_with::DeserializeAs<'de, $value> for $shape {
            fn deserialize_as<D: serde::Deserializer<'de>>(deserializer: D) -> Result<$value, D::Error> {
                Self::deserialize(deserializer)
            }
        }
    )+};
}
pub(super) use shapes;
