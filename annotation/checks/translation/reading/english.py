"""Tell an everyday English word, which needs translating, from a name or a word that languages share."""

import re
from functools import lru_cache


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Genres, tempo marks, chord names and symbols, which may stand in Latin letters in any language.
UNIVERSAL = _words("""
    jazz blues rock pop hip hop rap reggae reggaeton funk soul punk metal techno house trance disco dubstep ska swing
    bebop gospel country folk indie grunge ambient bluegrass salsa samba tango flamenco bossa nova roll lo fi emo trap
    allegro allegretto andante adagio largo lento moderato presto vivace forte fortissimo pianissimo crescendo legato
    staccato pizzicato vibrato tremolo glissando rubato cappella maj min dim aug sus add hdim minmaj
    bpm hz khz mhz db ms sec km cm kg ok wi
""")
GENRE_OF_PLAIN_WORDS = re.compile(
    r"(?:heavy|hard|soft|death|black|free|smooth|cool|deep|classic|acid)[ -](?:metal|rock|jazz|house)"
    r"|new (?:wave|age)|big band|drum (?:and|&|n|'n') bass|r(?:hythm)? ?(?:and|&) ?b(?:lues)?"
    r"|rock (?:and|&|n|'n') roll",
    re.IGNORECASE,
)
# The same in many languages that are written in Latin letters.
_INTERNATIONAL = _words("""
    piano radio alarm robot motor video audio studio hotel taxi bus bar park baby computer laptop internet podcast
    interview keyboard synthesizer banjo ukulele cello saxophone solo tempo echo tennis golf film drama horror opera
    restaurant festival concert normal neutral positive negative formal informal piccolo soprano tenor alto tuba oboe
    basketball football volleyball smartphone webcam skateboard
    party club test sport stadium zoo safari tornado drone gong monitor scanner sprinkler jet
""")
_SAME_IN = {
    "de": _words("""
        wind hammer hand finger arm ball ring winter warm still wild sand hunger mild wolf lamp name pause person
        toaster mixer timer horn orange gold bank museum theater garage golden modern april august september november
        training meeting camping jogging shopping sampling status bitter elegant tiger material student pilot
        live content urban
    """),
    "nl": _words("wind water man hand arm ring winter warm storm wolf bank school week open film hard piano rat"),
    "es": _words("rural actor animal color doctor error hospital no natural idea material general final local perfume"),
    "fr": _words("""
        train piano table machine animal nature silence conversation instrument surprise question orange lion
        village minute minutes second discussion explosion construction station voice danger distance
    """),
    "ms": _words("hospital violin drum bank wad pen van lori idea data"),
    "id": _words("drum bank data"),
}
_EVERYDAY = _words("""
    the an and or but of to from with without in on at by for into over under near between before after during while
    is are was were be been has have had do does did not no yes none neither both all some any each every other another
    same different this that these those it its he she they his her their we you your my who what which where when why
    how there here because only very more most less least than too also never always often sometimes nothing something
    someone nobody everyone true false unknown cannot can will would should above below about up down out off again
    zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen
    eighteen nineteen twenty thirty forty fifty sixty hundred thousand first second third fourth fifth last next once
    twice half many few several time minute hour day week month year morning noon afternoon evening night today
    monday tuesday wednesday thursday friday saturday sunday january february march july october december spring summer
    autumn winter beginning middle end start stop early late
    man men woman women male female boy girl child children kid adult teenager people person crowd audience family
    mother father parent son daughter brother sister husband wife friend neighbor neighbour stranger colleague teacher
    student doctor nurse patient driver waiter customer worker farmer soldier police officer singer speaker listener
    host guest chef cook lawyer judge actor musician choir coach player owner boss employee
    animal dog puppy cat kitten bird cow horse sheep goat pig chicken rooster hen duck goose turkey frog snake lion
    tiger bear wolf fox mouse rat monkey elephant whale dolphin fish insect bee fly mosquito cricket owl crow pigeon
    eagle seagull donkey rabbit deer
    water rain wind thunder storm snow ice fire smoke wave sea ocean river lake stream waterfall beach forest tree leaf
    leaves grass field mountain desert sky sun moon star earth stone sand wood glass paper plastic steel weather nature
    car truck train plane airplane aircraft helicopter boat ship bicycle bike motorcycle engine vehicle traffic road
    street highway bridge station airport subway ambulance siren horn bell whistle clock phone telephone doorbell door
    window wall floor room kitchen bathroom bedroom office school classroom library church hospital factory farm garden
    market shop store city town village home building indoor outdoor inside outside table chair bed machine tool hammer
    drill saw knife scissors gun gunshot explosion firework fan vacuum cleaner toilet shower tap faucet television key
    book letter money food drink coffee tea milk bread egg meat cake apple bottle cup plate box bag ball game toy work
    music song sound noise voice speech word sentence language conversation silence laughter applause footstep breath
    melody harmony rhythm chord note scale pitch tone volume major minor sharp flat instrument guitar violin flute
    trumpet trombone clarinet harp organ drum string brass woodwind percussion cymbal accordion harmonica vocal verse
    chorus classical electronic acoustic electric orchestra dance lyrics recording reverb distortion quality speed
    question answer story news joke lecture argument wedding birthday war peace love fear anger joy surprise disgust
    happy sad angry calm afraid scared excited bored tired nervous anxious proud serious funny sarcastic polite rude
    friendly gentle tense cheerful lonely sorry upset worried confused curious confident energetic romantic mysterious
    loud quiet silent soft hard fast slow quick high low medium long short big small large tiny heavy light deep bright
    dark hot cold warm cool wet dry clean dirty clear smooth rough good bad better worse best new old young near far
    left right front back full empty open closed strong weak easy simple steady busy safe rich poor thick thin wrong
    red green blue yellow black white brown grey gray purple
    bark meow moo roar growl howl chirp buzz hum hiss sing speak talk say tell ask shout scream yell whisper laugh cry
    cough sneeze snore sigh clap knock ring click tick beep bang crash splash drip pour boil fry eat chew walk run jump
    swim climb drive ride play read write type listen hear see look watch sleep wake wash cut break fall rise throw hit
    push pull close turn move go come give take make buy sell help wait call fight cheer blow increase decrease change
    agree disagree like want need know think feel
    human live site tower mirror roof brake tire tyre wheel fountain bath tub printer writer whip snap rustle rattle
    trickle thud crack creak squeak sizzle rumble chime slap strum pluck flood chain lawn mower blender microphone hall
    yard country side land movie scene camera security activity contact surface effect spoken shaker waltz symphony
    heart lung kidney liver body head foot feet eye ear mouth health pain sick soccer sweet sour salty fresh maybe
    north south east west left mechanic carpenter dancer pilot guard thief crime adventure revenge exercise practice
    harsh dull mellow muffled muted distorted subtle lively serene tranquil gloomy uneven erratic chaotic complex
    average excellent aggressive passionate melancholy melancholic monotone monotonous depressed relaxed annoyed
    disappointed surprised disgusted frustrated amused content suspense confusion excitement rural urban static
    english german french spanish italian chinese japanese russian arabic american british indian
""")
_ENGLISH_ENDING = re.compile(r"[a-z]{3}(?:ness|less|ful|fully|ously|ingly|edly|ship|ious|ment|tion)$|[a-z]{4}ing$")
_ENDING = re.compile(r"(?:'s|s|es|ed|d|ing|er|est|ly|(?<=[dnrw])y)$")


@lru_cache(maxsize=8192)
def is_everyday(word: str, language: str, in_latin_script: bool) -> bool:
    """Whether a lower-case word is plain English that the language would not write the same way."""
    if word in _INTERNATIONAL:
        return not in_latin_script
    if word in _SAME_IN.get(language, ()):
        return False
    stem = _ENDING.sub("", word)
    # Compounds, such as "thunderstorm".
    if any(stem[:n] in _EVERYDAY and (word[n:] in _EVERYDAY or stem[n:] in _EVERYDAY) for n in range(4, len(word) - 3)):
        return True
    if word in _EVERYDAY or (
        len(stem) > 2 and not _EVERYDAY.isdisjoint({stem, word[:-1] if word[-1] == "s" else stem})
    ):
        return True
    shares_endings = language in ("de", "fr") and word.endswith(("tion", "ment"))
    return bool(_ENGLISH_ENDING.search(word)) and not shares_endings
