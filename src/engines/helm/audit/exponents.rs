//! Whole numbers that a chart prints as `2e+06`, each named by the value that it came from.

use crate::diagnostic::{Diagnostic, Rule, Sources};
use crate::engines::gotemplate::Exponent;
use crate::engines::helm::{Chart, Document, Release, Values};
use crate::yaml::{Node, Number, Tag, Trail};

pub fn warnings(
    (documents, exponents): (&[Document], &[Exponent]),
    chart: &Chart,
    (values, release): (&Values, &Release),
    sources: &Sources,
) -> Vec<Diagnostic> {
    let mut numbers = Numbers::default();
    if !exponents.is_empty() {
        let given = values.trees().map(|(root, _)| root);
        given
            .chain(release.default_values.iter().flatten())
            .for_each(|it| numbers.add(it, &Trail::Top));
        numbers.add_defaults(chart, &Trail::Top);
    }
    let warning = |exponent: &Exponent| {
        let shows = |text: &[u8]| memchr::memmem::find(text, &exponent.text).is_some();
        let subject = match numbers.behind(exponent, sources) {
            Some(path) => format!("`{path}`"),
            None => {
                let document = documents.iter().find(|it| shows(it.text()))?;
                format!("in `{}`, a large whole number", document.path)
            }
        };
        let message = format!("{subject} is printed with an exponent, as in Helm");
        let warning = Diagnostic::warning(Rule::NUMBER_EXPONENT, exponent.origin, message);
        Some(warning.hint("put the value in quotes, or have the template pass it through `int64`"))
    };
    exponents.iter().filter_map(warning).collect()
}

/// The numbers among the values with their paths, the strongest first.
#[derive(Default)]
struct Numbers(Vec<(f64, String)>);

impl Numbers {
    fn add(&mut self, root: &Node, trail: &Trail) {
        root.each_scalar_on(trail, &mut |node, trail| {
            let is_number = matches!(node.tag(), Some(Tag::Int | Tag::Float));
            let number = Number::parse(node.text()).filter(|_| is_number);
            self.0.extend(number.map(|number| (number.as_f64(), trail.to_string())));
        });
    }

    fn add_defaults(&mut self, chart: &Chart, trail: &Trail) {
        chart.values.iter().for_each(|root| self.add(root, trail));
        for subchart in &chart.subcharts {
            self.add_defaults(subchart, &Trail::Key(trail, subchart.name()));
        }
    }

    /// The path of the value that was printed. Among equal numbers, the one whose keys the
    /// template's line names wins.
    fn behind(&self, exponent: &Exponent, sources: &Sources) -> Option<&str> {
        let wanted: f64 = exponent.text.lossy().parse().ok()?;
        let at = sources.locate(exponent.origin)?;
        let (before, rest) = at.file.text.split_at_checked(at.offset)?;
        let line = [before.rsplit('\n').next()?, rest.split('\n').next()?].concat();
        let words: Vec<_> = line.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
        let shown = |path: &&str| path.rsplit('.').take_while(|key| words.contains(key)).count();
        let paths = self.0.iter().filter(|it| it.0 == wanted).map(|it| it.1.as_str());
        paths.rev().max_by_key(shown)
    }
}
