"""Every fact that bears on one student's work: what it takes to answer a dispute."""

from autograder.gradebook import facts
from autograder.gradebook.facts import COURSE, Fact, Student
from autograder.gradebook.ledger import LOADED, Ledger
from autograder.gradebook.students import Students


def facts_about(ledger: Ledger, student: Student, team: tuple[int, ...]) -> list[Fact]:
    """Return them oldest first. `team` is everyone who shares the student's work."""
    db, key = ledger.db, student.key
    found = db.facts(ledger.name, [*LOADED, facts.Mark, facts.Event])
    found += db.facts(COURSE, [facts.Extension, facts.Excusal])
    originals = {
        attempt.id
        for attempt in ledger.all_attempts.values()
        if ledger.owners_of(attempt) & {*team}
    }
    mine = {one.id for one in ledger.all_attempts.values() if one.original in originals}
    runs = {it.run for it in found if isinstance(it, facts.Collection) and mine & {*it.attempts}}

    def bears_on_them(fact: Fact) -> bool:
        match fact:
            case facts.Event():
                return fact.student == key or (fact.attempt in mine and fact.student not in team)
            case facts.Mark():
                return fact.attempt in mine and fact.only in (0, key)
            case facts.TimeGiven() | facts.Preference() | facts.Query():
                return fact.attempt in mine
            case facts.Reply():
                return ledger.queries[fact.query].attempt in mine
            case facts.Attempt():
                return fact.id in mine
            case facts.Extension():
                return fact.student in team
            case facts.Excusal():
                return fact.student == key
            case facts.Claim():
                return key in (fact.holder, *fact.students)
            case facts.Undoing():
                return fact.undone in runs
        shared = (facts.Version, facts.Ruling, facts.Deadline, facts.Policy, facts.Groups)
        return isinstance(fact, (*shared, facts.Rubric, facts.Publication))

    return sorted(filter(bears_on_them, found), key=lambda fact: (fact.at, fact.id))


def facts_for_the_term(students: Students, student: Student) -> list[Fact]:
    found = students.db.facts(COURSE, [facts.Extension, facts.Excusal])
    return [fact for fact in found if fact.student == student.key]
