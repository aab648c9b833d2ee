"""The role of each column that ANNOVAR or VEP writes, inferred from its name."""

import re

LABEL = "restates the label"
LITERATURE = "nearly restates the label"
IDENTITY = "names the variant, gene or person"
BOOKKEEPING = "describes the annotation run"
FREQUENCY = "allele frequency"
PREDICTOR = "trained predictor"
OTHER = "other annotation"

#: Roles that never become features.
UNUSABLE = (LABEL, LITERATURE, IDENTITY, BOOKKEEPING)
#: Roles that curators consult when they classify a variant, or that learned from their labels.
CIRCULAR = (FREQUENCY, PREDICTOR)

# The first role whose pattern matches the whole name, in lower case with `_` between its words.
_PATTERNS = {
    LABEL: r"clin_?sig.*|clinical_significance|cln.*|(onc|sci)(dn|disdb|revstat)?"
    r"|.*(clinvar|intervar|acmg|hgmd).*|pvs1|ba1|(ps|pm|pp|bs|bp)\d",
    # A variant is in these records because someone found it in a patient.
    LITERATURE: r"existing_variation|pubmed|pheno(types)?|somatic|var_synonyms|(av|db)?snp\d+.*"
    r"|cosmic.*|rs_?(id|dbsnp.*)|gwas.*"
    r"|.*(mastermind|disgenet|pmid|pubmed|litvar|omim|civic|oncokb).*",
    IDENTITY: r"uploaded_.*|location|chr(om(osome)?)?|start|end|(.*_)?pos(ition)?|(.*_)?ids?|ind"
    r"|ref|alt|(ref_)?allele|(given|used)_ref|amino_acids|codons|exon|intron|hgvs.*|cytoband"
    r"|gene(_(name|symbol|.*gen(e|code).*))?|(hugo_)?symbol|nearest|feature|ensp|ccds|swissprot|trembl"
    r"|uniparc|uniprot.*|protein|pdb_.*|sav_coords|(genedetail|aachange).*|motif_name"
    r"|(sample|patient|subject|individual)(_?(id|name))?|.*(barcode|uuid)",
    BOOKKEEPING: r"otherinfo.*|strand|flags|(symbol_)?source|canonical|pick|mane.*|tsl|appris"
    r"|refseq_.*|bam_edit|allele_num|minimised|max_af_pops|qual|filter|info|format|dp|gq"
    r"|(unnamed_|x)?\d*|index",
    # gnomAD and ExAC also publish constraint scores of whole genes.
    FREQUENCY: r"(?!.*(pli|prec|pnull|loeuf|_oe|_z|score))((.*_)?(m?af|faf\d*)(_.*)?"
    r"|(gnomad|exac|esp\d|x?1000g|kaviar|abraom|gme_|hrc_|topmed|popfreq|allele_freq).*)",
    # CADD, DANN and Eigen saw no clinical labels, but take PolyPhen's score as an input.
    PREDICTOR: r"(polyphen|fathmm|m_cap|g?mvp|mpc|meta(lr|svm|rnn)|mutpred|mutationtaster|revel"
    r"|vest|clinpred|bayesdel|deogen|varity|alphamissense|am_|condel|carol|dbscsnv|ada_score"
    r"|rf_score|cadd|dann|eigen).*",
}


def normalize_column_name(column: str) -> str:
    """Return ``column`` in snake case: ``Gene.refGene`` becomes ``gene_refgene``."""
    return re.sub(r"[\W_]+", "_", column).strip("_").lower()


def infer_role(column: str) -> str:
    """Return the role of ``column``, or ``OTHER`` if no pattern matches its name."""
    name = normalize_column_name(column)
    for candidate, pattern in _PATTERNS.items():
        if re.fullmatch(pattern, name):
            return candidate
    return OTHER
