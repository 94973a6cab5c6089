use prmend_sdk::*;
#[derive(Default)]
struct P;
impl Verifier for P {
    fn plan(&self, _: Option<&[String]>) -> Result<Plan, String> {
        Err("none".into())
    }
    fn diagnose(&self, _: Option<&Step>, _: &str) -> Vec<Diagnostic> {
        Vec::new()
    }
}
export!(verifier P);
