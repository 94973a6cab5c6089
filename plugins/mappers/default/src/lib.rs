use prmend_sdk::*;
#[derive(Default)]
struct P;
impl Mapper for P {
    fn rate(&self, _: &Subject) -> Rating {
        Rating { severity: Severity::Warning, category: Category::Logic, ease: 0, risk: 0 }
    }
}
export!(mapper P);
