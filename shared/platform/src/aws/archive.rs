//! Copies ledger checkpoints to an S3 bucket, where Object Lock protects them from anyone who can alter the tables.

use std::time::Duration;

use aws_types::SdkConfig;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use postern_domain::base::digest::Digest;
use postern_domain::tools::HttpCall;

use crate::Outage;
use crate::upstream::http::{Outbound, post};
use crate::upstream::sigv4;

const DOING: &str = "copying a checkpoint to S3";

pub struct Archive {
    pub aws: SdkConfig,
    pub bucket: String,
}

impl Archive {
    pub async fn put(&self, outbound: &Outbound, size: u64, checkpoint: &str) -> Result<(), Outage> {
        let url = format!("{}/{}/checkpoints/{size:020}.jws", sigv4::endpoint(&self.aws, "s3"), self.bucket);
        let mut call = HttpCall { method: "PUT".to_owned(), ..post(&url, "application/jose", checkpoint.to_owned()) };
        // Never overwrite: Object Lock keeps the old version, but would let a forged one become the latest.
        call.headers.push(("if-none-match".to_owned(), "*".to_owned()));
        // A bucket with Object Lock refuses any upload that has no checksum.
        call.headers.push(("x-amz-sdk-checksum-algorithm".to_owned(), "SHA256".to_owned()));
        call.headers.push(("x-amz-checksum-sha256".to_owned(), STANDARD.encode(Digest::of(checkpoint).0)));
        let response = outbound.send(sigv4::signed(&self.aws, "s3", call).await?, Duration::from_secs(10)).await;
        match response.map_err(|error| Outage::new(DOING, error))?.status {
            200 | 412 => Ok(()),
            status => Err(Outage::new(DOING, format!("status {status}"))),
        }
    }
}
