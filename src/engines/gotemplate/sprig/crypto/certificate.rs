//! X.509 certificates. An RSA key takes longer to make than most charts take to render, and charts
//! often drop the certificate unread, so one with a new key is made only when it is first read.

use std::cell::OnceCell;
use std::net::IpAddr;
use std::rc::Rc;
use std::time::Duration;

use rand_chacha::ChaCha20Rng;
use sha2::{Digest, Sha256};
use x509_cert::TbsCertificate;
use x509_cert::attr::AttributeTypeAndValue;
use x509_cert::builder::CertificateBuilder;
use x509_cert::builder::profile::BuilderProfile;
use x509_cert::der::asn1::{Any, Ia5String, OctetString, PrintableStringRef};
use x509_cert::der::oid::db::{rfc4519, rfc5280};
use x509_cert::der::{self, DateTime, Decode, Encode, Tag};
use x509_cert::ext::Extension;
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::pkix::{
    AuthorityKeyIdentifier, BasicConstraints, ExtendedKeyUsage, KeyUsage, KeyUsages,
    SubjectAltName, SubjectKeyIdentifier,
};
use x509_cert::name::{Name, RelativeDistinguishedName};
use x509_cert::serial_number::SerialNumber;
use x509_cert::spki::SubjectPublicKeyInfoRef;
use x509_cert::time::Validity;

use super::key::{Key, failed, to_pem};
use crate::engines::gotemplate::sprig::random;
use crate::engines::gotemplate::{Context, Object, Result, Str, Value};

pub const TYPE_NAME: &str = "sprig.certificate";
const RSA_BITS: usize = 2048;

pub struct Certificate(pub Rc<Source>);

pub struct Source {
    issued: OnceCell<Issued>,
    /// What it takes to issue it later.
    order: Option<(Request, ChaCha20Rng, Option<Rc<Source>>)>,
}

struct Issued {
    certificate: x509_cert::Certificate,
    key: Key,
    certificate_text: Str,
    key_text: Str,
}

impl Certificate {
    pub fn read(certificate_text: Vec<u8>, key_text: Vec<u8>) -> Result<Self> {
        let block =
            pem::parse(&certificate_text).map_err(|_| "the certificate is not in PEM form")?;
        let certificate = x509_cert::Certificate::from_der(block.contents())
            .map_err(|error| format!("the certificate is not valid: {error}"))?;
        let key = Key::read(&key_text)?;
        let (certificate_text, key_text) = (certificate_text.into(), key_text.into());
        Ok(Self::ready(Issued { certificate, key, certificate_text, key_text }))
    }

    fn ready(issued: Issued) -> Self {
        Self(Rc::new(Source { issued: issued.into(), order: None }))
    }
}

impl Source {
    fn issued(&self) -> Result<&Issued> {
        if let Some(issued) = self.issued.get() {
            return Ok(issued);
        }
        let (request, random, signer) = self.order.as_ref().ok_or("the certificate is empty")?;
        let issued = request.sign(Key::rsa(&mut random.clone(), RSA_BITS)?, signer.as_deref())?;
        Ok(self.issued.get_or_init(|| issued))
    }

    /// Whatever could fail in signing with it later.
    fn check_can_sign(&self) -> Result<()> {
        let Some(Issued { certificate, key, .. }) = self.issued.get() else { return Ok(()) };
        if key.public()? != *certificate.tbs_certificate().subject_public_key_info() {
            return Err("the CA's key does not belong to its certificate".into());
        }
        Ok(())
    }
}

impl Object for Certificate {
    fn type_name(&self) -> &'static str {
        TYPE_NAME
    }

    fn fields(&self) -> Vec<(&'static str, Value)> {
        // The call checked all that can fail. If not, the template fails on the missing fields.
        let Ok(Issued { certificate_text, key_text, .. }) = self.0.issued() else {
            return Vec::new();
        };
        vec![("Cert", certificate_text.clone().into()), ("Key", key_text.clone().into())]
    }
}

pub struct Request {
    subject: Name,
    serial: SerialNumber,
    validity: Validity,
    hosts: Vec<GeneralName>,
    is_authority: bool,
}

impl Request {
    pub fn new(cx: &mut Context<'_>, name: &Value, days: &Value) -> Result<Self> {
        let now = cx.now().as_second();
        let time = |seconds: i64| {
            let since_1970 = Duration::from_secs(seconds.try_into().unwrap_or(0));
            DateTime::from_unix_duration(since_1970).map_err(failed)
        };
        // Go counts in nanoseconds, and wraps round after 292 years.
        let lifetime = days.integer().wrapping_mul(86_400_000_000_000) / 1_000_000_000;
        Ok(Self {
            subject: common_name(name.bytes()).map_err(failed)?,
            serial: SerialNumber::new(&random::bytes::<16>(cx)?).map_err(failed)?,
            validity: Validity::new(time(now)?.into(), time(now + lifetime)?.into()),
            hosts: Vec::new(),
            is_authority: false,
        })
    }

    pub fn for_authority(self) -> Self {
        Self { is_authority: true, ..self }
    }

    pub fn for_hosts(mut self, addresses: &[Value], names: &[Value]) -> Result<Self> {
        for name in names {
            let name = name.as_str().and_then(|name| Ia5String::new(name).ok());
            self.hosts.push(GeneralName::DnsName(
                name.ok_or("each host name must be a string in ASCII")?,
            ));
        }
        for address in addresses {
            let address = address.as_str().and_then(|text| text.lossy().parse::<IpAddr>().ok());
            self.hosts
                .push(address.ok_or("each address must be an IP address")?.to_canonical().into());
        }
        Ok(self)
    }

    /// Without a `key` it gets a new one, and without a `signer` it signs itself.
    pub fn issue(
        self,
        cx: &mut Context<'_>,
        key: Option<&Value>,
        signer: Option<Rc<Source>>,
    ) -> Result<Value> {
        signer.as_deref().map_or(Ok(()), Source::check_can_sign)?;
        Ok(Value::object(match key {
            Some(key) => Certificate::ready(self.sign(Key::read(key.bytes())?, signer.as_deref())?),
            None => {
                // A chain of unmade certificates would be made by recursion, so keep it short.
                if let Some(signer) = signer
                    .as_ref()
                    .filter(|ca| ca.order.as_ref().is_some_and(|order| order.2.is_some()))
                {
                    signer.issued()?;
                }
                let order = Some((self, cx.key_material()?, signer));
                Certificate(Rc::new(Source { issued: OnceCell::new(), order }))
            }
        }))
    }

    fn sign(&self, key: Key, signer: Option<&Source>) -> Result<Issued> {
        let signer = signer.map(Source::issued).transpose()?;
        let profile =
            Profile { request: self, issuer: signer.map(|ca| ca.certificate.tbs_certificate()) };
        let builder =
            CertificateBuilder::new(profile, self.serial.clone(), self.validity, key.public()?);
        let certificate = signer.map_or(&key, |ca| &ca.key).sign(builder.map_err(failed)?)?;
        let certificate_text = to_pem("CERTIFICATE", &certificate.to_der().map_err(failed)?).into();
        Ok(Issued { certificate, certificate_text, key_text: key.pem()?.into(), key })
    }
}

fn common_name(text: &[u8]) -> der::Result<Name> {
    if text.is_empty() {
        return Ok(Name::default());
    }
    let tag =
        if PrintableStringRef::new(text).is_ok() { Tag::PrintableString } else { Tag::Utf8String };
    let attribute =
        AttributeTypeAndValue { oid: rfc4519::COMMON_NAME, value: Any::new(tag, text)? };
    Name::from_der(&vec![RelativeDistinguishedName::try_from(vec![attribute])?].to_der()?)
}

struct Profile<'a> {
    request: &'a Request,
    issuer: Option<&'a TbsCertificate>,
}

impl BuilderProfile for Profile<'_> {
    fn get_issuer(&self, subject: &Name) -> Name {
        self.issuer.map_or(subject, TbsCertificate::subject).clone()
    }

    fn get_subject(&self) -> Name {
        self.request.subject.clone()
    }

    /// The extensions that Go writes, in its order.
    fn build_extensions(
        &self,
        key: SubjectPublicKeyInfoRef<'_>,
        _: SubjectPublicKeyInfoRef<'_>,
        _: &TbsCertificate,
    ) -> x509_cert::builder::Result<Vec<Extension>> {
        let Request { subject, hosts, is_authority, .. } = self.request;
        let mut usage = KeyUsages::DigitalSignature | KeyUsages::KeyEncipherment;
        if *is_authority {
            usage |= KeyUsages::KeyCertSign;
        }
        let purposes = vec![rfc5280::ID_KP_SERVER_AUTH, rfc5280::ID_KP_CLIENT_AUTH];
        let mut all = vec![
            extension(true, &KeyUsage(usage))?,
            extension(false, &ExtendedKeyUsage(purposes))?,
            extension(true, &BasicConstraints { ca: *is_authority, path_len_constraint: None })?,
        ];
        if *is_authority {
            let digest = Sha256::digest(key.subject_public_key.raw_bytes());
            all.push(extension(false, &SubjectKeyIdentifier(OctetString::new(&digest[..20])?))?);
        }
        if let Some(issuer) = self.issuer.filter(|issuer| issuer.subject() != subject)
            && let Ok(Some((_, SubjectKeyIdentifier(id)))) = issuer.get_extension()
        {
            let id = AuthorityKeyIdentifier { key_identifier: Some(id), ..Default::default() };
            all.push(extension(false, &id)?);
        }
        if !hosts.is_empty() {
            all.push(extension(subject.is_empty(), &SubjectAltName(hosts.clone()))?);
        }
        Ok(all)
    }
}

fn extension<T: der::oid::AssociatedOid + Encode>(
    critical: bool,
    value: &T,
) -> der::Result<Extension> {
    Ok(Extension { extn_id: T::OID, critical, extn_value: OctetString::new(value.to_der()?)? })
}
