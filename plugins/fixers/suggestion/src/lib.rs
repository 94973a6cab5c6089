use prmend_sdk::*;
#[derive(Default)]
struct P;
impl Fixer for P {
    fn propose(&self, t: &[Task]) -> Vec<Proposal> {
        t.iter().map(|_| Proposal::Pass(None)).collect()
    }
}
export!(fixer P);
