//! Which addresses a caller's URL may reach: the public internet, and the ranges that the deployment allows.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::str::FromStr;

use ipnet::{IpNet, Ipv4Net, Ipv6Net};
use url::{Host, Position, Url};

use crate::base::invalid::{Invalid, filled};

const MAX_URL_CHARS: usize = 2048;

const fn v4(a: u8, b: u8, c: u8, bits: u8) -> Ipv4Net {
    Ipv4Net::new_assert(Ipv4Addr::new(a, b, c, 0), bits)
}

const fn v6(a: u16, b: u16, bits: u8) -> Ipv6Net {
    Ipv6Net::new_assert(Ipv6Addr::new(a, b, 0, 0, 0, 0, 0, 0), bits)
}

/// IANA's special-purpose ranges, multicast and the reserved top of the space.
const SPECIAL_V4: [Ipv4Net; 14] = [
    v4(0, 0, 0, 8),
    v4(10, 0, 0, 8),
    v4(100, 64, 0, 10),
    v4(127, 0, 0, 8),
    v4(169, 254, 0, 16),
    v4(172, 16, 0, 12),
    v4(192, 0, 0, 24),
    v4(192, 0, 2, 24),
    v4(192, 88, 99, 24),
    v4(192, 168, 0, 16),
    v4(198, 18, 0, 15),
    v4(198, 51, 100, 24),
    v4(203, 0, 113, 24),
    v4(224, 0, 0, 3),
];
const GLOBAL_V6: Ipv6Net = v6(0x2000, 0, 3);
/// The special ranges inside `GLOBAL_V6`: Teredo and 6to4, which tunnel to IPv4, and those kept for documentation.
const SPECIAL_V6: [Ipv6Net; 4] = [v6(0x2001, 0, 23), v6(0x2002, 0, 16), v6(0x2001, 0xdb8, 32), v6(0x3fff, 0, 20)];
const NAT64: Ipv6Net = v6(0x64, 0xff9b, 96);

/// The rule for outgoing calls. It holds the private ranges that are allowed in addition to the public internet.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Egress(Vec<IpNet>);

impl Egress {
    pub fn loopback() -> Self {
        Self(vec![v4(127, 0, 0, 8).into(), IpAddr::from(Ipv6Addr::LOCALHOST).into()])
    }

    pub fn permits(&self, address: IpAddr) -> bool {
        let address = match address.to_canonical() {
            IpAddr::V6(address) if NAT64.contains(&address) => {
                let [.., a, b, c, d] = address.octets();
                IpAddr::from([a, b, c, d])
            }
            address => address,
        };
        let is_public = match address {
            IpAddr::V4(address) => !SPECIAL_V4.iter().any(|range| range.contains(&address)),
            IpAddr::V6(address) => {
                GLOBAL_V6.contains(&address) && !SPECIAL_V6.iter().any(|range| range.contains(&address))
            }
        };
        is_public || self.0.iter().any(|range| range.contains(&address))
    }

    /// Checks a URL as far as its text allows. A host name's addresses are checked later, when it is resolved.
    pub fn check(&self, url: &str) -> Result<Url, Invalid> {
        let url = web_url(url)?;
        let address = match url.host() {
            Some(Host::Ipv4(address)) => Some(address.into()),
            Some(Host::Ipv6(address)) => Some(address.into()),
            Some(Host::Domain(name)) if name.trim_end_matches('.').rsplit('.').next() == Some("localhost") => {
                Some(Ipv4Addr::LOCALHOST.into())
            }
            _ => None,
        };
        if address.is_some_and(|address| !self.permits(address)) {
            return Err(Invalid::new("", "is a private address", "give a URL on the public internet"));
        }
        Ok(url)
    }
}

/// Parses an `http` or `https` URL, and refuses one that holds a user name or password.
pub fn web_url(text: &str) -> Result<Url, Invalid> {
    filled(MAX_URL_CHARS, "", text)?;
    let url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url =
        url.ok_or_else(|| Invalid::new("", "is not a web address", "write it as in `https://example.com/path`"))?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err(Invalid::new("", "holds a login", "give the credential apart from the URL"));
    }
    Ok(url)
}

/// Checks the list `field` of further origins that may be sent the secret which `secret_field` names.
pub(crate) fn origin_faults(field: &str, origins: &[String], (secret_field, has_secret): (&str, bool)) -> Vec<Invalid> {
    if !origins.is_empty() && !has_secret {
        return vec![Invalid::new(
            field,
            "says where a secret may go, but there is none",
            format!("add `{secret_field}`, or remove it"),
        )];
    }
    let fault = |(index, origin): (usize, &String)| {
        let is_origin = |url: Url| url[Position::BeforePath..] == *"/" && !url.as_str().contains('*');
        let remedy = "give a scheme, a host and any port, as in `https://rpc.example.com`";
        (!web_url(origin).is_ok_and(is_origin))
            .then(|| Invalid::new(format!("{field}.{index}"), "is not an origin", remedy))
    };
    origins.iter().enumerate().filter_map(fault).collect()
}

impl FromStr for Egress {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let range = |range: &str| {
            range.parse().or_else(|_| range.parse::<IpAddr>().map(IpNet::from)).map_err(|_| {
                Invalid::new(
                    "",
                    format!("`{range}` is not a range"),
                    "write it as in `10.0.0.0/16, fd00::/8`, or `none`",
                )
            })
        };
        let ranges = text.split([',', ' ', '\n']).filter(|range| !range.is_empty() && *range != "none");
        ranges.map(range).collect::<Result<_, _>>().map(Self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn private_addresses_are_refused_however_they_are_spelled() {
        for host in [
            "127.0.0.1",
            "2130706433",
            "0x7f.1",
            "0177.0.0.1",
            "127.1",
            "0",
            "LocalHost.",
            "a.localhost",
            "10.1.2.3",
            "172.31.0.1",
            "192.168.0.1",
            "169.254.169.254",
            "100.64.0.1",
            "255.255.255.255",
            "224.0.0.1",
            "[::1]",
            "[::]",
            "[::ffff:10.0.0.1]",
            "[::10.0.0.1]",
            "[64:ff9b::a00:1]",
            "[2002:a00:1::]",
            "[fd00:ec2::254]",
            "[fe80::1]",
            "１２７.0.0.1",
        ] {
            let refusal = Egress::default().check(&format!("https://{host}/hook")).unwrap_err();
            assert_eq!(refusal.problem, "is a private address", "{host}");
        }
        for url in ["file:///etc/passwd", "ftp://example.com", "https://me:pw@example.com", "example.com", ""] {
            assert!(Egress::default().check(url).is_err(), "{url}");
        }
    }

    #[test]
    fn public_and_allowed_addresses_pass() {
        let egress: Egress = "10.1.0.0/16, 192.168.0.7".parse().unwrap();
        for (address, is_permitted) in [
            ("172.32.0.1", true),
            ("2606:4700::1", true),
            ("64:ff9b::808:808", true),
            ("10.1.200.3", true),
            ("::ffff:10.1.0.1", true),
            ("192.168.0.7", true),
            ("10.2.0.1", false),
            ("192.168.0.8", false),
        ] {
            assert_eq!(egress.permits(address.parse().unwrap()), is_permitted, "{address}");
        }
        assert!("10.0.0.0/33".parse::<Egress>().is_err());
    }
}
