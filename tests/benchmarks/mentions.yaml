# Model-labelled: a player's line, and the section of Line Nine or The Ferry Lamp that it is about.
en:
  I go and have a word with the man who stokes the furnace.: The boiler shed
  Does the stoker have a crowbar or some rope we could borrow?: The boiler shed
  I search the engineer's desk and force the drawer.: Dray's office
  Why has he wrapped his phone in a scarf?: Dray's office
  I take the long stair down and try the iron door.: The gallery
  I wade over to the girl on the stool and pull her away.: The gallery
  I edge along the catwalk in the wind.: The valve tower
  Can we open the scour and slow the current?: The valve tower
  I pick up the earpiece and answer the call.: "Handout: The voice (for one player)"
  I look over the switchboard for a lit lamp or a wet cord.: The switch room
  I read what the operator logged in October.: "Handout: Effie's log"
  What do the operators' rules say about closing an exchange?: "Handout: Rule card"
  I check the list of people who were removed, and who signed.: "Handout: Clearance roll"
  I study the drawing of the dam on the wall.: "Handout: Plan of the dam"
  I hold the stuck pages over the kettle to steam them apart.: The toll house
  What's under the cot? Those oil cans, how many?: The toll house
  I kick in the rotten planks and look at the oars.: The boathouse
  I duck as the big bird dives from the rafters!: The boathouse
  Let's ask at the church who drowned in the flood.: The chapel
  We wait for the tide to go out and walk across on the stones.: The mud flats
  I step into the mud, carefully.: The mud flats
  How much would the insurers pay if the vessel were lost?: "Handout: The policy"
  I head over to where they keep the boats.: The boathouse
  I go and pray.: The chapel
zh:
  我去找那个烧锅炉的聊聊。: 锅炉房
  能不能借根绳子和撬棍？: 锅炉房
  我翻一翻工程师的桌子，把抽屉撬开。: 德雷的办公室
  他干吗用围巾把电话包起来？: 德雷的办公室
  我顺着台阶下去，推推那扇铁门。: 廊道
  我蹚水过去，把凳子上的姑娘拉开。: 廊道
  我顶着风往塔那边爬。: 阀塔
  把阀门打开，水流会不会慢下来？: 阀塔
  我拿起听筒，喂？: 手卡：听筒里的声音（单人）
  我看看交换机上哪盏灯亮着，插线是不是湿的。: 交换室
  我翻看她值班时记的东西。: 手卡：艾菲的值班日志
  接线员的守则里怎么说？: 手卡：守则卡
  我查查迁走的人的名单，看是谁签的字。: 手卡：迁出名册
  我仔细看墙上那张大坝的图。: 手卡：大坝剖面图
  我烧壶水，把粘住的账本熏开。: 收费亭
  床下面那些油罐有多少个？: 收费亭
  我去收过河钱的小亭子看看。: 收费亭
  我踹开烂木板，看看里面的桨和网。: 船屋
  梁上那只大鸟扑过来了，我躲开！: 船屋
  我检查那把钳子上的痕迹。: 船屋
  船没了的话，保险能赔多少？: 手卡：保险单
  我去放船的棚子。: 船屋
