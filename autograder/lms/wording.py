"""What headings and cells say in each system and language, spelt as `people.fold` leaves it."""

# What each column may be called. An earlier spelling wins.
HEADINGS = {
    "login": "sisloginid username loginid login netid userid user identificacaodeusuario "
    "nomedeusuario nomedeutilizador nombredeusuario nomdutilisateur anmeldename benutzername "
    "gebruikersnaam",
    "number": "sisuserid orgdefinedid idnumber studentnumber studentno studentid sid "
    "matriculationnumber number numerodeidentificacao matricula numerodeid numerodidentification "
    "idnummer matrikelnummer codiceidentificativo matricola studentnummer",
    "email": "emailaddress email mail enderecodeemail direcciondecorreo correoelectronico "
    "adressedecourriel courriel emailadresse indirizzoemail emailadres",
    "canvas": "canvasuserid",
    "id": "id",
    "identifier": "identifier",
    "first": "firstname givenname forename first nomeproprio primeironome prenom vorname voornaam",
    "last": "lastname surname familyname last sobrenome apelido apellidos apellido nomdefamille "
    "nachname cognome achternaam",
    "name": "fullname name studentname nomecompleto nombrecompleto nomcomplet vollstandigername "
    "volledigenaam nome nombre nom naam",
    "student": "student estudante aluno estudiante etudiant studente",
    "section": "section sections sectionname secao seccao seccion secciones abschnitt sezione",
    "sis": "sisloginid sisuserid",  # either shows that `ID` is Canvas's own
    "group": "group groupname team teamname groupcode grupo groupe gruppe gruppo groep "
    "canvasgroupid groupid groupnumber groupno teamnumber groups",
    "role": "role roles",
    "time": "lastmodifiedsubmission submissiontime submittedat datesubmitted submissiondate "
    "timesubmitted timestamp submitted datetime time date ultimamodificacaoenvio",
    "day": "date",
    "attempt": "attempt attemptnumber attemptno",
}
# Only a Moodle worksheet has these. In other languages they are told by their place and content.
WORKSHEET_HEADINGS = {
    "status": "status estado statut stato",
    "opens": "allowsubmissionsfrom",
    "due": "duedate datadeentrega fechadeentrega falligkeitsdatum",
    "cutoff": "cutoffdate",
    "marker": "marker",
    "grade": "grade",
    "maximum": "maximumgrade scale",
    "changeable": "gradecanbechanged",
    "marked": "lastmodifiedgrade ultimamodificacaonota",
}


def _set(spellings: str) -> frozenset[str]:
    return frozenset(spellings.split())


PARTICIPANT = _set(
    "participant participante partecipante partaidea teilnehmerin teilnehmer deelnemer deltagare "
    "deltager deltaker osallistuja uczestnik ucastnik участник учасник 参加者 参与者 參與者"
)
NO = _set("no false nao non nein nee nej nei ei nie ne nem nu hayır tidak нет ні не οχι لا לא 否")
# The first word of a status. Moodle keeps "Reopened" until the student saves new work.
NOT_SUBMITTED = _set(
    "draft rascunho borrador brouillon entwurf bozza kladwerk utkast draf juodrastis черновик "
    "reopened reaberto reaberta reabierto rouvert erneut riaperto heropend ateroppnad dibuka vel "
    "已經重新開啟"
)
ENGLISH_STATUSES = _set("submittedforgrading draftnotsubmitted nosubmission reopened")
