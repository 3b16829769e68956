//! A release's documents: cut from the templates' output, told apart, ordered and printed.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use bstr::ByteSlice;

use super::chart::{File, MALFORMED};
use super::head::{self, Role};
use crate::diagnostic::{Diagnostic, Result, Source, Sources};
use crate::engines::gotemplate::{ImpureCall, Output};
use crate::engines::plain;
use crate::kube::manifest::Resource;
use crate::yaml::{self, Node, Text};

/// A call, and the words of one document that change with its answer.
#[derive(Clone)]
pub struct ImpureOutput {
    pub call: ImpureCall,
    pub(super) words: Arc<[Text]>,
}

/// The order in which Helm installs kinds. Others follow, by name.
const KIND_ORDER: &str = "PriorityClass Namespace NetworkPolicy ResourceQuota LimitRange \
    PodSecurityPolicy PodDisruptionBudget ServiceAccount Secret SecretList ConfigMap StorageClass \
    PersistentVolume PersistentVolumeClaim CustomResourceDefinition ClusterRole ClusterRoleList \
    ClusterRoleBinding ClusterRoleBindingList Role RoleList RoleBinding RoleBindingList Service \
    DaemonSet Pod ReplicationController ReplicaSet Deployment HorizontalPodAutoscaler StatefulSet \
    Job CronJob IngressClass Ingress APIService MutatingWebhookConfiguration \
    ValidatingWebhookConfiguration";

#[derive(Clone)]
pub struct Document {
    /// The template's path, as Helm prints it after `# Source:`.
    pub path: String,
    pub role: Role,
    /// The random and clock calls whose answers show in the text. Only a pure render records them.
    pub impure_calls: Vec<ImpureOutput>,
    kind: Text,
    body: Body,
    has_repeats: OnceLock<bool>,
}

#[derive(Clone)]
enum Body {
    File(Arc<File>),
    /// A template's output, with its tree unless it is empty.
    Printed(Arc<Source>, Option<Node>),
}

impl Document {
    pub(super) fn crd(path: String, file: Arc<File>) -> Self {
        Self {
            path,
            role: Role::Crd,
            impure_calls: Vec::new(),
            kind: Text::new(),
            body: Body::File(file),
            has_repeats: OnceLock::new(),
        }
    }

    /// A part of a template's output. For an unknown hook, the error is a warning.
    pub(super) fn printed(
        path: &str,
        output: &Output,
        range: Range<usize>,
        sources: &Sources,
    ) -> Result<Self> {
        let bytes = &output.text[range.clone()];
        // The newline that follows it in the stream can belong to a block scalar.
        let source =
            sources.add_mapped([&bytes.to_str_lossy(), "\n"].concat(), output.spans_of(range));
        let blame = |error: Diagnostic| error.note(format!("in what `{path}` prints"));
        if let Some(at) =
            bytes.to_str().map_or_else(|error| Some(error.valid_up_to()), |_| bytes.find(MALFORMED))
        {
            return Err(blame(Diagnostic::error(source.origin(at), "the output is not valid UTF-8")).hint(
"save the template as UTF-8, and pass binary data through `b64enc`; `trunc` can split a character",
));
        }
        let root = yaml::parse_first(&source).map_err(blame)?;
        let head = root.as_ref().map(head::read).transpose().map_err(blame)?;
        let (kind, role) = head.unwrap_or((Text::new(), Role::Manifest));
        Ok(Self {
            path: path.to_owned(),
            role,
            impure_calls: Vec::new(),
            kind,
            body: Body::Printed(source, root),
            has_repeats: OnceLock::new(),
        })
    }

    pub fn text(&self) -> &[u8] {
        match &self.body {
            Body::File(file) => &file.content,
            Body::Printed(source, _) => &source.text.as_bytes()[..source.text.len() - 1],
        }
    }

    /// The document's YAML, not yet typed. Origins lead to the template lines that wrote it.
    pub fn roots(&self, sources: &Sources) -> Result<Vec<Node>> {
        match &self.body {
            Body::File(file) => file.documents(sources),
            Body::Printed(_, root) => Ok(root.iter().cloned().collect()),
        }
    }

    /// The objects, typed as Kubernetes reads them. Those of a file in `crds/` are shared by all
    /// releases.
    pub fn objects(&self, sources: &Sources) -> Result<Vec<Resource>> {
        let roots = self.roots(sources)?;
        let typed = || {
            let mut objects = Vec::new();
            for root in &roots {
                let may_repeat = self.role == Role::Crd || self.has_repeats();
                let thinned = may_repeat.then(|| root.without_repeats());
                plain::add_objects(thinned.as_ref().unwrap_or(root), &mut objects)?;
            }
            Ok(objects)
        };
        match &self.body {
            Body::File(file) => file.objects.get_or_init(typed).clone(),
            Body::Printed(..) => typed(),
        }
    }

    /// Whether a template printed a key twice in one map.
    pub fn has_repeats(&self) -> bool {
        let Body::Printed(_, Some(root)) = &self.body else { return false };
        *self.has_repeats.get_or_init(|| root.refuse_repeats().is_err())
    }

    pub(super) fn source_and_root(&self) -> Option<(Arc<Source>, Node)> {
        let Body::Printed(source, root) = &self.body else { return None };
        Some((source.clone(), root.clone()?))
    }

    pub fn lacks_kind(&self) -> bool {
        self.kind.is_empty() && self.role != Role::Crd
    }

    pub fn is_hook(&self) -> bool {
        matches!(self.role, Role::Hook(_))
    }

    pub fn is_test(&self) -> bool {
        matches!(&self.role, Role::Hook(events) if events.contains(&"test"))
    }

    /// The key by which a stable sort gives Helm's order.
    pub(super) fn order(&self) -> (bool, usize, Text) {
        let rank = KIND_ORDER.split(' ').position(|kind| kind == self.kind);
        (self.is_hook(), rank.unwrap_or(usize::MAX), self.kind.clone())
    }

    /// The pieces that Helm prints for it.
    pub fn pieces(&self) -> [&[u8]; 5] {
        [b"---\n# Source: ", self.path.as_bytes(), b"\n", self.text(), b"\n"]
    }
}

/// The pieces of what `helm template` prints for documents in their order.
pub fn stream<'a>(documents: impl IntoIterator<Item = &'a Document>) -> Vec<&'a [u8]> {
    let (hooks, others): (Vec<_>, Vec<_>) = documents.into_iter().partition(|it| it.is_hook());
    let mut pieces: Vec<_> = others.into_iter().flat_map(Document::pieces).collect();
    while let Some(last) = pieces.pop() {
        if !last.trim_end_with(char::is_whitespace).is_empty() {
            pieces.push(last.trim_end_with(char::is_whitespace));
            break;
        }
    }
    pieces.push(b"\n");
    pieces.extend(hooks.into_iter().flat_map(Document::pieces));
    pieces
}

/// Where the documents of `text` are. A separator is any `---` at the start of a line, and takes
/// the space on both sides with it, so one that follows straight on another is left in the text.
pub fn split(text: &[u8]) -> Vec<Range<usize>> {
    let after_separator = |at: usize| text.len() - text[at + 3..].trim_ascii_start().len();
    let mut start = text.len() - text.trim_start_with(char::is_whitespace).len();
    if text[start..].starts_with(b"---") {
        start = after_separator(start);
    }
    let mut ranges = Vec::new();
    let separator = memchr::memmem::Finder::new("\n---");
    while let Some(length) = separator.find(&text[start..]) {
        ranges.push(start..start + text[start..start + length].trim_ascii_end().len());
        start = after_separator(start + length + 1);
    }
    ranges.push(start..text.len());
    let trimmed = ranges.into_iter().map(|range| {
        range.end - text[range.clone()].trim_start_with(char::is_whitespace).len()..range.end
    });
    trimmed.filter(|range| !range.is_empty()).collect()
}
