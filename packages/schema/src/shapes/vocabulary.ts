function words(text: string): ReadonlySet<string> {
  return new Set(text.split(/\s+/));
}

/** Words that also stand beside the entries of a map, and so do not show that an object is a record. */
export const SUMMARY_WORDS = words(
  "all average avg count default error max mean meta min next ok other others success sum total unknown updated",
);

/** Words that field names are made of. None says anything of a person, a place or an organisation. */
export const FIELD_WORDS = words(
  `about abstract accept access account action active activity actor actual added addition additional address after
  age agent airline airport album alert alias allow allowed alt altitude amount annotation answer api app application
  applied appointment approval approved archive archived area arg argument arn array arrival article artist asset
  assigned assignee at attachment attempt attendee attribute audio auth author auto availability available avatar
  balance base batch bcc before begin billing bio birth birthday blob block blocked body book booking bool boolean
  bottom bound box branch brand browser bucket budget build bullet business by byte cache cached calendar call caller
  campaign can cancelled capacity caption card cart category cc cell change changed channel chapter char character
  chart chat check checked checkout checksum child children choice chunk city class click client close closed cluster
  code col collection color column command comment commit company complete completed completion component condition
  confidence config configuration confirmed connection consumer contact contain container content context
  conversation coordinate cost country coupon cover cpu create created creation creator credential credit currency
  current cursor custom customer daily data database dataset date datetime day db deadline deal definition delay
  delete deleted deletion delivery delta department departure dependency depth desc description destination detail
  device diff dimension dir direction directory disabled discount display distance doc document domain done download
  draft due duration edge edited edition effect elapsed element email embedding employee empty enabled encoding end
  ended endpoint engine entity entry env environment estimate etag event example excerpt exchange exclude exist exit
  expected expense expiration expire expired expiry expression ext extension external extra failed failure false
  family feature fee feed field file filename filter finish finished first flag flight folder follower following font
  for forecast fork form format formatted found fraction frame frequency from full function game gender genre geo
  geometry given global goal grade graph group guid handle has hash head header heading headline health height hidden
  high hint history hit home homepage host hostname hour href html http humidity icon id identifier idx image in
  inbox incident include included index indicator info ingredient initial inner input inserted instance instruction
  int internal interval inventory invoice ip is iso issue issued item job join json key keyword kind label lang
  language last lat latency latest latitude layer layout lead left len length level library license like limit line
  link list lng load local locale location locked log login logo lon long longitude low lower manager margin markdown
  market match matched matching maximum measure media median meeting member memo memory merge merged message metadata
  method metric middle milestone mime mimetype minimum minute missing mobile mode model modified module month more
  movie ms msg name namespace nested net network new nickname no node note notification num number object observation
  occurred of offset old on online op open opened operation option optional order ordered org organization origin
  original os out outcome outer output overview owner package page pagination paid param parameter parent part
  participant passed password patch path pattern payee payload payment pct pending people per percent percentage
  period permalink permission person phase phone photo picture pid place plan platform player point policy population
  port position post postal postcode precipitation precision prefix pressure prev preview previous price primary
  priority private probability process processed producer product profile progress project prompt property protocol
  provider public published publisher pull purchase purpose qty quantity query question queue quota quote radius
  range rank rate rating ratio raw reaction read ready reason receipt received recipe recipient recommendation record
  recurrence ref reference refresh refund refunded region related relation release relevance remaining remote removed
  reply repo report reporter repository request requested requester required reservation reset resolution resolved
  resource response result retry return returned rev revenue review reviewer revision right risk role room root route
  row rule run running salary sample saved scale schedule scheduled schema scope score script search sec second
  secret section seen segment selected selector self sender sent seq sequence series server service session setting
  severity sha share shared sheet shipment shipped shipping short side signature since site size skipped sku sla
  slide slot slug snapshot snippet sort source space span spec speed sql src ssn stack stage star start started stat
  state statement station statistic status stderr stdout step stock stop storage store str stream street string style
  sub subject submitted subscriber subscription subtitle subtotal subtype suffix suggestion summary supplier symbol
  system tab table tag target task tax team temp temperature template tenant term test text theme thread threshold
  thumbnail ticker ticket tier time timeline timeout timestamp timezone title to todo token tool top topic trace
  track tracking transaction transcript tree trend trigger true truncated ts ttl type typename tz uid unit unread
  until update upload upper uptime uri url usage used user username utc uuid valid value variable variant vector
  vendor verified version via video view visibility visible volume vote warehouse warning watcher weather web website
  week weight when width wind window with word work workflow workspace write written year zip zone`,
);

/** The only words with digits that a shown key may hold: any other could be an id. */
export const NUMBERED_WORDS = words(
  `address1 address2 base64 h1 h2 h3 int32 int64 ipv4 ipv6 iso2 iso3 iso8601 line1 line2 md5 oauth2 p50 p90 p95 p99 s3
  sha1 sha256 sha512 street1 street2 utf8 x1 x2 y1 y2`,
);
